#pragma once

#include "collector/timing/station.h"

namespace opscope {

/// The build, machine and conditions of one side, with what a reader should be warned of.
RunHeader describeSide(const Plan& plan, size_t side, std::span<const Station> stations,
                       const Topology& topology);

/// Equal only where all sides, all conditions and all cases are.
std::string fingerprintOf(const Plan& plan, std::span<const Station> stations,
                          std::span<const Run* const> runs);

} // namespace opscope
