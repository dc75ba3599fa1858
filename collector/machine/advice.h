#pragma once

// What will add noise or mislead, and how to cure it. Each item is a sentence or two.

#include "db/store/records.h"

namespace opscope {

/// From shares of the CPUs' time.
std::vector<std::string> activityAdvice(std::optional<double> stolen,
                                        std::optional<double> usedByOthers);

std::vector<std::string> settingsAdvice(const Facts& machine, const Facts& conditions);

/// Whether a build leaves much of this machine's speed unused.
std::vector<std::string> buildAdvice(const Facts& machine, const Facts& build);

} // namespace opscope
