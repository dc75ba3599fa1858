#pragma once

#include "db/analysis/summary.h"

namespace opscope {

/// What differs between two runs' builds, machines and conditions.
std::vector<Difference> differencesBetween(const RunHeader& before, const RunHeader& after);

/// The cases for which the two sides ran different kernels or pipelines, largest change first.
/// Cases that made the same switch share an entry.
std::vector<Difference> kernelChanges(const Comparison& comparison);

/// The result's kernels or pipelines, joined by "; ". Empty where they are not known.
std::string_view kernelsOf(const Result& result);

} // namespace opscope
