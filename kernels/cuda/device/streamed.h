#pragma once

// The product of a block format with a few columns. Each lane decodes its run to f16 for the tensor
// cores. These add along the depth in any order, as long as the activations are in the same one, so
// no value ever has to change lanes.

#include "kernels/cuda/device/columns.h"
#include "kernels/cuda/device/tiles.h"

#include <string_view>

namespace opscope::cuda {

/// A block takes one or two sets of columns.
constexpr int kSetColumns = 8;
constexpr int kStreamedThreads = 512; ///< At most, and in multiples of 128.
/// A block's steps times its columns.
constexpr int kMostStretches = 32;
/// One step of one column in shared memory. The padding keeps neighbours on different banks.
constexpr int kStagedBytes = 2 * kStepValues + 64;

/// A block takes some bands, for one group of columns and one slice of the steps.
struct StreamedArgs {
    Tiles tiles;
    Columns columns; ///< Its inputs are vectors of f32.
    View parts;      ///< Where column and slice go: the result itself, if there is one slice.
    int bands;
    Divisor rowsPerBlock, stepsPerBlock, blocksPerGroup;
};

constexpr int64_t streamedSharedBytes(int64_t bands, int64_t steps, int64_t width) {
    return steps * width * (kStagedBytes + bands * kBandRows * 4);
}

Kernel<StreamedArgs> streamedKernel(std::string_view format, int width);

} // namespace opscope::cuda
