#pragma once

// How a visit spends its time. docs/method.md gives the reasons.

#include <span>

namespace opscope {

/// How many evaluations make one timed slice, given each side's time for one.
/// `deviceCopies` is the ring of a device other than the CPU, or 0 if there is none.
int repetitionsFor(std::span<const double> evaluationUs, int deviceCopies);

struct Pacing {
    int warmUps = 0; ///< Untimed slices at the start.
    int leadIn = 0;  ///< Untimed evaluations before each slice, which wake the frozen threads.
    int slices = 0;  ///< Per side.
};

Pacing pacingFor(std::span<const double> evaluationUs, int repetitions, bool isCold);

} // namespace opscope
