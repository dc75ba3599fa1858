#pragma once

// Finds where a noisy series moves to another level and stays there.

#include <span>
#include <vector>

namespace opscope {

struct LevelChange {
    size_t at = 0;       ///< The first value of the new level.
    size_t earliest = 0; ///< The places that fit the values nearly as well.
    size_t latest = 0;
    double before = 0; ///< The median of each level.
    double after = 0;
};

struct Levels {
    std::vector<LevelChange> changes; ///< In order.
    double noise = 0;                 ///< The deviation of the values around their level.
};

/// `values` are logarithms of times. Levels that differ by less than `smallest` are one level. The
/// same values always give the same answer.
Levels findLevels(std::span<const double> values, double smallest);

} // namespace opscope
