#pragma once

// Races between the variants of a kernel. Each variant is a result of its own, whose rounds are
// already freed of drift, so that those with the same number can be compared.

#include "db/store/records.h"

#include <span>

namespace opscope {

/// The facts that make a result part of a race.
namespace variant_fact {
inline constexpr const char* name = "variant";
inline constexpr const char* caseText = "variant of";
inline constexpr const char* isDefault = "default variant";
} // namespace variant_fact

/// Of the results that are Ok and have the most rounds, the index of the fastest.
std::optional<size_t> leaderOf(std::span<const Result> entrants);

/// Gives each result that is Ok and has rounds the leader's time, times its ratio to the leader.
void settleTimes(std::span<Result> entrants);

/// The entrants that are worth another round, the leader first; none once the race is decided.
/// An entrant is out once it cannot be ahead of the leader by half the tolerance. The first one is
/// the default, which stays long enough for an interval.
std::vector<size_t> stillRacing(std::span<const Result> entrants, double tolerance);

struct Standing {
    std::string variant;
    size_t result = 0;           ///< Index into the run's results.
    std::optional<double> ratio; ///< Its time ÷ the winner's; empty if it failed.
};

struct Race {
    ResultKey key;
    std::vector<Standing> standings;         ///< The fastest first, and those that failed last.
    size_t ofDefault = 0;                    ///< Index into `standings`.
    std::optional<Interval> defaultInterval; ///< Of the default's ratio.

    /// Null if every variant failed.
    const Standing* winner() const {
        return standings.front().ratio ? &standings.front() : nullptr;
    }
};

/// How one variant would do as the only one.
struct VariantMean {
    std::string variant;
    size_t races = 0; ///< Those that it finished.
    size_t wins = 0;
    std::optional<double> ratio; ///< The geometric mean over those.
};

/// Empty for a run that `tune` did not make.
std::vector<Race> racesOf(const Run& run);
/// In the natural order of their names.
std::vector<VariantMean> variantMeans(std::span<const Race> races);
/// The geometric mean of the default's ratio.
std::optional<double> meanDefaultRatio(std::span<const Race> races);

} // namespace opscope
