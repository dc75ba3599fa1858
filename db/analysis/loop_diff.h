#pragma once

// Which loops account for the difference in a compared case.

#include "db/analysis/loops.h"

namespace opscope {

struct LoopChange {
    std::optional<size_t> before; ///< Index into each run's loops; empty where it has no match.
    std::optional<size_t> after;
    std::string title;
    /// Of the average thread, in one evaluation.
    double beforeSeconds = 0;
    double afterSeconds = 0;
    bool isClear = false; ///< The change is more than chance in sampling could explain.

    double change() const { return afterSeconds - beforeSeconds; }
};

struct ProfileDiff {
    double change = 0;            ///< In seconds; the rows' changes add up to it.
    std::vector<LoopChange> rows; ///< The largest changes come first.
    std::vector<std::string> findings;
};

/// Whether both sides have loops for the case at `index`.
bool hasProfiles(const Comparison& comparison, size_t index);

/// The profiles give the shares, and the comparison the times, which it knows far better. Nothing
/// without both profiles.
std::optional<ProfileDiff> diffProfiles(const Comparison& comparison, size_t index);

} // namespace opscope
