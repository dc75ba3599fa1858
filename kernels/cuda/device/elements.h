#pragma once

#include "kernels/cuda/device/view.h"

namespace opscope::cuda {

enum class Activation : int32_t { None, Scale, Relu, Sigmoid, Silu, Gelu, GeluErf, GeluQuick };
enum class Combination : int32_t { None, Add, Subtract, Multiply, Divide, ClampedGate };

/// out = combination(activation(x), y), where y repeats to fill the result.
struct ElementArgs {
    OctetGrid grid;
    View out, x, y;
    Activation activation;
    Combination combination;
    float first, second; ///< The op's parameters.
};
Kernel<ElementArgs> elementKernel();

/// A block for each row.
struct NormArgs {
    View out, x, weights;
    float epsilon;
};
Kernel<NormArgs> rmsNormKernel();

/// What SOFT_MAX and attention add to their scores.
struct Weighting {
    View mask, sinks;
    const float* slopes; ///< For each head.
    float scale;
};

/// A block for each row.
struct SoftMaxArgs {
    View out, x;
    Weighting weighting;
};
Kernel<SoftMaxArgs> softMaxKernel();

/// A thread for each pair of a row. Those beyond the pairs that turn copy the other values.
struct RopeArgs {
    Divisor threadsPerRow;
    int threads;
    View out, x, positions, factors;
    const double* frequencies;
    const int32_t* axes;
    int pairs, first;
    bool areNeighbours;
    float magnitude;
};
Kernel<RopeArgs> ropeKernel();

} // namespace opscope::cuda
