#pragma once

// The product of a block format with one column. The column is rounded to bytes, which multiply the
// codes as they are: a third of the instructions that f16 and tensor cores would take.

#include "kernels/cuda/device/columns.h"
#include "kernels/cuda/device/tiles.h"
#include "kernels/quant/format.h"

#include <string_view>

namespace opscope::cuda {

constexpr int kMostDotWarps = 16;

// One step of a rounded column is a record of pieces of 16 bytes, in which the step's runs take
// turns. First come the quads; then, for each group, its step size and the sum of its values.

constexpr int kDotRecordBytes = kStepValues + kStepValues / 16 * 8;

constexpr int offsetOfQuad(int run, int quad) {
    return (quad / 4 * kStepRuns + run) * 16 + quad % 4 * 4;
}
constexpr int offsetOfFactors(int run, int group) {
    return offsetOfQuad(run, kRunValues / 4 + 2 * group);
}

/// How a format wants its activations.
struct Rounding {
    int groupValues, interleave;
    bool isCrossed; ///< See CrossedQuad.

    /// The value of its run that a byte of a quad holds.
    constexpr int valueAt(int quad, int byte) const {
        const int place = isCrossed && (byte == 1 || byte == 2) ? 3 - byte : byte;
        return quant::valueIndex(interleave, quad, place);
    }
};

/// A thread for each quad of each record.
struct RoundArgs {
    View records; ///< The rows of the inputs, in bytes.
    View inputs;  ///< Of f32.
    Divisor quadsPerRow;
    Rounding rounding;
};
Kernel<RoundArgs> roundKernel();

/// A block has its lanes along x, shares the steps along y and takes a band for each z.
struct DotArgs {
    Tiles tiles;
    Columns columns; ///< Groups of one. Its inputs are records.
    Divisor blocksPerGroup;
};

struct DotKernel {
    Kernel<DotArgs> kernel;
    Rounding rounding;
};
DotKernel dotKernel(std::string_view format);

} // namespace opscope::cuda
