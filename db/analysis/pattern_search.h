#pragma once

// Finds the conditions that best set some cases' ratios apart from the others'.

#include "db/analysis/pattern_features.h"

namespace opscope {

struct Condition {
    enum class Kind { OneOf, Above, AtMost };
    uint32_t feature = 0;
    Kind kind = Kind::OneOf;
    std::vector<uint32_t> values; ///< One for a threshold.
};

/// A case that lacks a condition's feature does not meet it.
bool meets(const FeatureTable& table, size_t row, std::span<const Condition> conditions);

struct Change {
    double logRatio = 0;
    Verdict verdict = Verdict::Unrated;
};

struct PatternLimits {
    double leastContrast = 0; ///< Between the mean log ratios inside and outside.
    double leastGain = 0;     ///< Of the sum of squares that it explains.
};

/// Up to three conditions that split `rows` by more than chance would, given how many were tried.
/// Empty if there are none. `changes` has one entry for each case of the table.
std::vector<Condition> bestPattern(const FeatureTable& table, std::span<const Change> changes,
                                   std::span<const size_t> rows, PatternLimits limits);

} // namespace opscope
