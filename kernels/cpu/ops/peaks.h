#pragma once

#include "kernels/cpu/ops/task.h"

namespace opscope::cpu {

struct Probe {
    TaskPointer task;
    int64_t work = 0; ///< The bytes or operations of one run.
};

/// For PEAK_READ and PEAK_MULTIPLY, which docs/plugins.md describes. They measure the processor,
/// so they use all of it, whatever the other kernels are limited to.
Probe makeProbe(const Node& node);

} // namespace opscope::cpu
