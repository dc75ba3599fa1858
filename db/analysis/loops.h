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
    std::optional<double> gflops;           ///< Its FLOPs over the slowest thread's time.
    bool thin = false;                      ///< Too little time was sampled to trust the ratios.
    std::optional<double> potentialSpeedup; ///< Coverage × (1 − efficiency), in percent.
    std::optional<double> meanEfficiency;   ///< MAQAO's: from the mean thread, not the slowest.
    std::optional<double> gigaMultiplyAdds; ///< Of integers, a second.
    std::optional<double> gigabytesPerSecond;
};

struct LoopScaling {
    size_t loop = 0;   ///< Index into the run's loops.
    std::string title; ///< The function's short name and the loop's number.
    /// It ran on one thread wherever there were several. Unknown without such a run.
    std::optional<bool> serial;
    bool hasBaseline = false;      ///< It ran at the profile's fewest threads.
    std::vector<LoopPoint> points; ///< Ascending, and only where the loop ran.
    /// Of a serial loop: the speed-up over one thread that no number of threads can pass.
    std::optional<double> speedupLimit;
    std::optional<size_t> parent; ///< Index into the analysis's loops. They form no cycle.

    /// Null where the loop did not run.
    const LoopPoint* at(int threads) const;
};

/// Seconds of wall time, by what the average thread did in them.
struct TimeSplit {
    double work = 0;
    double serial = 0;    ///< Waiting while one thread works alone.
    double imbalance = 0; ///< Waiting for threads that have more work.
    double barriers = 0;  ///< All other waiting.

    double total() const { return work + serial + imbalance + barriers; }
};

/// One of the profile's runs.
struct ProfilePoint {
    int threads = 0;
    std::optional<double> explained; ///< Percent of the sampled time that is in the listed rows.
    std::optional<double> wallSeconds;
    std::optional<TimeSplit> split; ///< Needs each thread's time, which imported tables lack.
};

struct LoopAnalysis {
    std::vector<ProfilePoint> runs;    ///< Ascending.
    std::vector<LoopScaling> loops;    ///< The longest at the most threads comes first.
    std::vector<std::string> findings; ///< As sentences, the weightiest first.
};

LoopAnalysis analyseLoops(std::span<const Loop> loops);

/// A demangled signature without its return type, parameters and long template arguments.
std::string shortFunctionName(std::string_view signature);
std::string titleOf(const Loop& loop);

/// The cases that have rows, the longest first.
std::vector<std::string> profiledCases(std::span<const Loop> loops);
/// That case's rows, with their shares of its time alone.
std::vector<Loop> loopsOfCase(std::span<const Loop> loops, const std::string& caseText);
/// Derives every share from the times, for rows that hold all of the time.
void setShares(std::span<Loop> loops);

} // namespace opscope
