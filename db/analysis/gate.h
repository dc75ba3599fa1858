#pragma once

#include "db/store/records.h"

namespace opscope {

/// What `--fail-over` makes of a comparison.
struct Gate {
    enum class Outcome { Passed, Failed, CannotTell };
    Outcome outcome = Outcome::Passed;
    std::string reason; ///< One sentence.
};

/// `limit` is the largest acceptable slowdown, as a fraction.
Gate checkGate(const Comparison& comparison, double limit);

} // namespace opscope
