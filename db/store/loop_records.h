#pragma once

// The loops of a profile, as plain values. Shares are in percent. In a profile of cases, times and
// work are those of one evaluation.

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
    /// Counted, like `flop`, over all threads and without nested loops.
    std::optional<double> integerMultiplyAdds;
    std::optional<double> bytes; ///< Loaded and stored at moving addresses, from any cache level.
    /// The time of all threads together that the pipeline model expects, with data in L1.
    std::optional<double> modelSeconds;
    std::optional<int> samples;
    std::vector<double> threadSeconds; ///< One per thread; empty in an imported table.

    bool operator==(const LoopAtThreads&) const = default;
};

/// An instruction or a line of source, with the samples that it got at all thread counts.
struct CodeLine {
    std::string place; ///< The address in the module, or `file:line`.
    std::string text;
    int samples = 0;
    std::string source; ///< Of an instruction: `file:line`, then where that was inlined.

    bool operator==(const CodeLine&) const = default;
};

/// Besides loops, a profile has rows for all other time, so that its rows add up to 100%.
namespace row_kind {
inline constexpr const char* loop = "loop";
inline constexpr const char* function = "function"; ///< Its code outside loops.
inline constexpr const char* waiting = "waiting";
inline constexpr const char* other = "other";
} // namespace row_kind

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
    std::string kind = row_kind::loop;
    std::string parent;   ///< The name of the loop around it.
    std::string caseText; ///< Empty in a profile of a program.
    std::string follows;  ///< Of waiting: the function that the thread ran last.
    std::string inlined;  ///< The inlined functions that hold the loop, the innermost first.
    std::optional<int> vectorBits;        ///< The widest that its instructions use.
    std::optional<int> machineVectorBits; ///< The widest that the processor has.
    std::vector<CodeLine> sourceLines;
    std::vector<CodeLine> instructions;

    bool operator==(const Loop&) const = default;
};

} // namespace opscope
