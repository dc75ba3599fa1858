#pragma once

#include "collector/timing/collect.h"

namespace opscope {

enum class Search {
    Race,       ///< Drops each variant as soon as it cannot win.
    Exhaustive, ///< Gives every variant all the rounds that a finalist can get.
};

/// Ranks the variants of each case of a plan with one side, and stores them as one run. Throws
/// MeasureError, and stores nothing, if no case has variants.
Collected<Run> collectVariants(const Plan& plan, Search search,
                               const std::filesystem::path& database,
                               const ProgressListener& listener);

} // namespace opscope
