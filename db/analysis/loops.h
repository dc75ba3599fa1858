#pragma once

// How the loops of a profile scale. Everything is derived from the slowest thread's time, which is
// what the program waits for; a source's own efficiency can make a serial loop look perfect.

#include "db/store/records.h"

#include <span>

namespace opscope {

/// A loop at one thread count.
struct LoopPoint {
    LoopAtThreads measured;
    std::optional<double> speedup;    ///< Over the profile's fewest threads; needs a baseline.
    std::optional<double> efficiency; ///< Speed-up ÷ the growth in threads.
    /// Slowest ÷ mean over all threads, idle ones too: the gain from spreading it evenly.
    std::optional<double> imbalance;
    std::optional<double> gflops; ///< Its FLOPs over the slowest thread's time.
    bool thin = false;            ///< Too little time was sampled to trust the ratios.
};

struct LoopScaling {
    size_t loop = 0;   ///< Index into the run's loops.
    std::string title; ///< The function's short name and the loop's number.
    /// It ran on one thread wherever there were several. Unknown without such a run.
    std::optional<bool> serial;
    bool hasBaseline = false;      ///< It ran at the profile's fewest threads.
    std::vector<LoopPoint> points; ///< Ascending, and only where the loop ran.

    /// Null where the loop did not run.
    const LoopPoint* at(int threads) const;
};

/// One of the profile's runs.
struct ProfilePoint {
    int threads = 0;
    std::optional<double> explained; ///< Percent of the sampled time that is in the listed loops.
    std::optional<double> wallSeconds;
};

struct LoopAnalysis {
    std::vector<ProfilePoint> runs;    ///< Ascending.
    std::vector<LoopScaling> loops;    ///< The longest at the most threads comes first.
    std::vector<std::string> findings; ///< As sentences, the weightiest first.
};

LoopAnalysis analyseLoops(std::span<const Loop> loops);

} // namespace opscope
