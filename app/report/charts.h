#pragma once

// The charts that the window and the reports share.

#include "app/report/chart.h"
#include "db/analysis/loops.h"
#include "db/analysis/scaling.h"

namespace opscope {

/// Positive, and small enough for the arithmetic of an axis.
bool drawable(std::optional<double> value);
/// With the nth colour and symbol, and no points yet.
Series nthSeries(size_t n, std::string_view name, Series::Kind kind = Series::Kind::Line);

/// How many cases changed by how much, stacked by verdict. x is log2 of the ratio, and its ticks
/// read as changes.
Chart ratioHistogram(const Comparison& comparison);
/// Of only these cases.
Chart ratioHistogram(const Comparison& comparison, std::span<const size_t> cases);

/// One case's samples in the order taken. Either side may be null.
Chart samplesChart(const Result* before, const Result* after);

/// Speed-up against threads, beside the ideal. Only the first few sweeps are drawn. A dashed
/// line marks each boundary.
Chart scalingChart(std::span<const Sweep> sweeps, std::span<const Boundary> boundaries = {});

/// Time against threads on both sides of the case at `index`, if it has several thread counts.
Chart scalingChart(const Comparison& comparison, size_t index);

/// Rate against time, by op, in the unit that most of the run's results have.
Chart ratesChart(const Run& run);

enum class LoopMeasure { Efficiency, Speedup, MaxThreadSeconds, Coverage };

/// A measure against threads. Only the first few loops are drawn.
Chart loopChart(std::span<const LoopScaling> loops, LoopMeasure measure);

/// The threads' time at each thread count, stacked by what they did in it.
Chart splitChart(std::span<const ProfilePoint> runs);

/// How much of the sampled time the loops explain at each thread count.
Chart explainedChart(const LoopAnalysis& analysis);

} // namespace opscope
