#pragma once

// The tables of a profile that the window and the reports share.

#include "app/report/tables.h"
#include "db/analysis/loop_diff.h"
#include "db/analysis/loop_waiting.h"

namespace opscope {

/// Row i is loop i of the analysis, at one thread count.
TableSource loopTable(std::span<const Loop> loops, const LoopAnalysis& analysis, int threads);
TableSource threadCountTable(std::span<const ProfilePoint> runs);
Table gapTable(std::span<const ScalingGap> gaps);
/// Row i is row i of the diff.
TableSource diffTable(const Comparison& comparison, const ProfileDiff& diff);
TableSource codeTable(std::span<const CodeLine> lines);

} // namespace opscope
