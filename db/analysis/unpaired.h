#pragma once

#include "db/store/records.h"

namespace opscope {

/// Compares two runs that were not measured together: stored runs, or imported files. Cases are
/// matched by key, and a verdict is given only where both sides have some spread.
Comparison compareRuns(Run before, Run after, double tolerance);

} // namespace opscope
