#pragma once

// An exploration of one op, as a chart and as a table.

#include "app/report/tables.h"
#include "db/analysis/explorer.h"

namespace opscope {

std::string measureName(Measure measure);

Chart explorerChart(const Exploration& exploration);

/// Curve after curve.
std::vector<const CurvePoint*> pointsOf(const Exploration& exploration);
/// Row i is point i.
TableSource explorerTable(const Exploration& exploration);

} // namespace opscope
