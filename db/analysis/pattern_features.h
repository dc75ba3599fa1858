#pragma once

// The properties by which cases can be grouped: op, threads, and each parameter.

#include "db/store/records.h"

#include <span>

namespace opscope {

struct Feature {
    std::string name;
    bool numeric = false;
    std::vector<std::string> values; ///< Ascending where numeric.
};

struct FeatureValue {
    uint32_t feature = 0;
    uint32_t value = 0;
};

struct FeatureTable {
    /// The first two features are always these; the family is `matmuls`, or absent.
    enum : uint32_t { opFeature, familyFeature };

    std::vector<Feature> features;
    std::vector<std::vector<FeatureValue>> cases; ///< Only the features that each case has.

    std::optional<uint32_t> valueOf(size_t row, uint32_t feature) const;
};

FeatureTable featuresOf(std::span<const ResultKey* const> keys);

} // namespace opscope
