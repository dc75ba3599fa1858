#pragma once

#include "collector/model/llama_bench.h"
#include "collector/timing/collect.h"

namespace opscope {

/// Throws InputError unless each side has a llama-bench of its own.
void requireConfirmable(const std::vector<Side>& sides);

/// Alternates the sides' llama-bench in fresh processes, and adds each of its tests to the stored
/// comparison as one more case. Rounds that are there already count. Returns whether it was
/// interrupted, and throws MeasureError if llama-bench fails.
bool confirmComparison(const Plan& plan, const BenchedModel& model, Comparison& comparison,
                       const std::filesystem::path& database, const ProgressListener& listener);

} // namespace opscope
