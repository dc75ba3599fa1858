#pragma once

// The thresholds that turn intervals into verdicts, for paired and unpaired comparisons alike.

#include "db/store/records.h"

namespace opscope {

struct Thresholds {
    double tolerance = 0.03;
    size_t cases = 1;           ///< How many verdicts share the budget for false alarms.
    std::optional<double> gate; ///< The slowdown that `--fail-over` names, as a fraction.

    /// Smaller changes are not reported: relinking the same code can cause them.
    double floor() const { return tolerance / 3; }
    /// The error rate of the interval behind `slower` and `faster`.
    double changeAlpha() const { return 0.05 / static_cast<double>(cases == 0 ? 1 : cases); }
    /// The error rate of the interval behind `same`.
    static constexpr double sameAlpha = 0.10;
};

/// A log ratio, with the half-widths of its intervals at each error rate where they are bounded.
struct Estimate {
    double logRatio = 0;
    std::optional<double> changeRadius;
    std::optional<double> sameRadius;
};

Interval intervalAround(double logRatio, double radius, double alpha);

/// Sets verdict, ratio and interval. `same` quotes its own interval, all others the stricter one.
void applyVerdict(CaseVerdict& verdict, const Estimate& estimate, const Thresholds& thresholds);

/// Why a pair of results is `failed`; empty if both are fine.
std::string failureOf(const Result& before, const Result& after);

/// Why a pair of results belongs among the unmatched cases; empty if it gets a verdict.
std::string unmatchedReasonOf(const Result& before, const Result& after);

} // namespace opscope
