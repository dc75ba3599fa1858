#pragma once

#include "collector/sampling/tally.h"
#include "db/store/loop_records.h"

namespace opscope {

/// The rows of one case or program, from its tallies in ascending threads. Their shares are left
/// for setShares(), which needs all cases.
std::vector<Loop> rowsOf(std::span<const ThreadTally> tallies, const std::string& caseText);

} // namespace opscope
