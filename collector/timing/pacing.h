#pragma once

// How a visit spends its time. docs/method.md gives the reasons.

#include "collector/timing/plan.h"
#include "db/store/records.h"

#include <span>

namespace opscope {

/// How many evaluations make one timed slice, given each side's time for one.
/// `deviceCopies` is the ring of a device other than the CPU, or 0 if there is none.
int repetitionsFor(std::span<const double> evaluationUs, int deviceCopies);

class Pacing {
public:
    /// `results` holds the earlier rounds of one side or of both.
    Pacing(std::span<const double> evaluationUs, int repetitions, const Plan& plan,
           std::span<const Result> results);

    /// Untimed slices at the start.
    int warmUps(bool isCpu) const;
    /// Untimed evaluations before each slice, which refill the caches that the other side used.
    int leadIn(bool isCpu) const;
    /// Whether these samples, per evaluation, make a good enough round. `secondUs` is empty where
    /// only one side runs.
    bool isEnough(std::span<const double> firstUs, std::span<const double> secondUs) const;

private:
    int m_repetitions;
    double m_slowestUs;
    double m_turnUs;
    bool m_isCold;
    double m_wantedError;
    double m_shortestUs;
    double m_budgetUs;
};

} // namespace opscope
