#pragma once

#include "app/report/output.h"
#include "db/analysis/bisection_report.h"

namespace opscope {

void writeBisection(const Output& output, const BisectionReport& report);

} // namespace opscope
