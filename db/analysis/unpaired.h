#pragma once

#include "db/store/records.h"

namespace opscope {

/// An exported comparison has no samples. This keeps its interval with the result after, for when
/// that meets the same partner again.
void rememberInterval(const Result& before, Result& after, Verdict verdict, double ratio,
                      const Interval& interval);

/// Compares two runs that were not measured together: stored runs, or imported files. Cases are
/// matched by key, and a verdict is given only where both sides have some spread.
Comparison compareRuns(Run before, Run after, double tolerance);

} // namespace opscope
