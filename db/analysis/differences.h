#pragma once

#include "db/analysis/summary.h"

namespace opscope {

/// What differs between two runs' builds, machines and conditions.
std::vector<Difference> differencesBetween(const RunHeader& before, const RunHeader& after);

} // namespace opscope
