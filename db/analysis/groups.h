#pragma once

#include "db/analysis/summary.h"

namespace opscope {

/// Geometric means per backend: of all cases, of each op, and of each op and type, and of each
/// kernel or pipeline. A group is left out if it has one case, or the same cases as the group
/// around it.
std::vector<Group> groupsOf(const Comparison& comparison);

} // namespace opscope
