#pragma once

#include "app/report/output.h"
#include "db/analysis/machines.h"

namespace opscope {

/// Row i is device i.
Table devicesTable(const Machines& machines);
/// Row i is case i, with a column for each device.
Table acrossDevicesTable(const Machines& machines);

void writeMachines(const Output& output, const Machines& machines);

} // namespace opscope
