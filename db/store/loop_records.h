#pragma once

// The loops of a profile, as plain values. Shares are in percent.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace opscope {

/// One loop in the run with `threads` threads.
struct LoopAtThreads {
    int threads = 0;
    std::optional<int> activeThreads;
    std::optional<double> coverage; ///< Of all sampled time, without nested loops.
    std::optional<double> inclusiveCoverage;
    std::optional<double> seconds; ///< Coverage times the profiled time.
    std::optional<double> inclusiveSeconds;
    std::optional<double> maxThreadSeconds;
    std::optional<double> maxThreadInclusiveSeconds;
    std::optional<double> maxThreadShareOfWall;
    std::optional<double> balanceSpeedup; ///< Slowest ÷ mean, over the active threads.
    std::optional<double> flop;
    /// As the profile's source gave them; the analysis derives its own from thread times.
    std::optional<double> reportedGflops;
    std::optional<double> reportedEfficiency;
    std::optional<double> reportedPotentialSpeedup;

    bool operator==(const LoopAtThreads&) const = default;
};

struct Loop {
    std::string name; ///< Its number in the profile's source.
    std::string module;
    std::string function;
    std::string source;
    std::string level; ///< Single, Innermost, InBetween or Outermost.
    std::optional<double> vectorizationRatio;
    std::optional<double> vectorLengthUse;
    std::optional<double> speedupIfNoScalarInteger;
    std::optional<double> speedupIfFpVectorized;
    std::optional<double> speedupIfFullyVectorized;
    /// Memory streams by kind of stride.
    std::optional<double> stride0;
    std::optional<double> stride1;
    std::optional<double> strideN;
    std::optional<double> strideUnknown;
    std::optional<double> strideIndirect;
    std::optional<double> arrayAccessEfficiency;
    std::vector<LoopAtThreads> byThreads; ///< Ascending, and only where the loop ran.

    bool operator==(const Loop&) const = default;
};

} // namespace opscope
