#pragma once

// Why threads wait, and what that costs against ideal scaling.

#include "db/analysis/loops.h"

namespace opscope {

/// Whether one thread has nearly all of the time.
bool isOnOneThread(const LoopAtThreads& measured);

/// The slowest thread's time beyond the mean; 0 where chance in sampling could explain it.
double unevenSeconds(const LoopAtThreads& measured);

std::optional<TimeSplit> splitTime(std::span<const Loop> loops, int threads);

/// Why a run takes longer than another's time, scaled by their threads, would have it.
struct ScalingGap {
    int from = 0;
    int to = 0;
    double idealSeconds = 0;
    /// Adds up to the time beyond the ideal. `work` is from loops that ran slower. A part is
    /// negative where it shrank.
    TimeSplit excess;
};

std::optional<ScalingGap> gapBetween(const ProfilePoint& from, const ProfilePoint& to);

enum class Pairs { FromFewest, All };
std::vector<ScalingGap> gapsOf(std::span<const ProfilePoint> runs, Pairs pairs);

} // namespace opscope
