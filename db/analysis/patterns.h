#pragma once

#include "db/store/records.h"

namespace opscope {

/// What the changes have in common, as sentences: for each backend, the few conditions on
/// parameters that explain its ratios. Noise gives none.
std::vector<std::string> patternFindings(const Comparison& comparison);

} // namespace opscope
