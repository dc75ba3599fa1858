#pragma once

#include "db/analysis/verdict.h"

#include <filesystem>

namespace opscope {

/// Compares result files or stored runs, and stores the comparison. Without `after`, one file holds
/// both sides. Two stored runs that were measured together keep their pairing.
Comparison readComparison(const std::string& before, const std::string& after,
                          const std::filesystem::path& database, Thresholds thresholds);

/// The same for two stored runs, by id.
Comparison compareStoredRuns(int64_t before, int64_t after, const std::filesystem::path& database,
                             Thresholds thresholds);

} // namespace opscope
