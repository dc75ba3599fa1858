#pragma once

// Finds the commit that made a case slower, or broke it, by comparing each candidate with the good
// build, round by round.

#include "collector/bisect/workshop.h"
#include "collector/timing/plan.h"
#include "db/analysis/bisection_report.h"

namespace opscope {

struct BisectionRequest {
    std::string good; ///< Revisions, as git reads them.
    std::string bad;
    /// The plan that compares two builds on everything that the user selected.
    std::function<Plan(std::vector<Side>)> planFor;
    /// Measures and stores a plan. Throws Interrupted.
    std::function<Comparison(const Plan&)> compare;
};

/// Throws InputError for revisions that cannot be bisected, MeasureError if the bad one is no worse
/// than the good one, and Interrupted. The same request then continues from what is stored.
BisectionReport bisect(Workshop& workshop, const BisectionRequest& request, const Teller& tell);

} // namespace opscope
