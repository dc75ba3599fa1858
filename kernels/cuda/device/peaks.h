#pragma once

// Kernels that do nothing but read or multiply, to find the device's ceilings.

#include "kernels/cuda/device/view.h"

namespace opscope::cuda {

constexpr int kPeakThreads = 512;

struct PeakArgs {
    std::byte*
        memory; ///< Read by the one kernel; written by all, under a condition that never holds.
    int64_t bytes;
    int rounds;
};

struct PeakMultiplier {
    Kernel<PeakArgs> kernel;
    int multiplications; ///< For each thread and round.
};

Kernel<PeakArgs> peakReadKernel();
/// For F32, F16 or I8.
PeakMultiplier peakMultiplier(Scalar type);

} // namespace opscope::cuda
