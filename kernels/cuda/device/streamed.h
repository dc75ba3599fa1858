#pragma once

// The product of a block format with a few columns, which is bound by reading the weights.
//
// A warp works on a tile: a band of 8 rows by a step of 4 runs. Each lane takes one run into its
// registers and decodes it to f16 for the tensor cores. These add along the depth in any order, as
// long as the activations are in the same one, so no value ever has to change lanes.

#include "kernels/cuda/device/columns.h"

#include <string_view>

namespace opscope::cuda {

constexpr int kBandRows = 8;
constexpr int kStepRuns = 4;
constexpr int kStepValues = 1024;
constexpr int kStreamedColumns = 8;
constexpr int kStreamedWarps = 16;
/// A block's steps times its columns.
constexpr int kMostStretches = 32;
/// One step of one column in shared memory. The padding keeps neighbours on different banks.
constexpr int kStagedBytes = 2 * kStepValues + 64;

/// Where a packed tile keeps a word of a lane's run: 16 bytes of each lane in turn, so that a warp
/// loads neighbouring addresses, and likewise the single words that are left over.
constexpr int packedOffset(int runWords, int lane, int word) {
    return word < runWords / 4 * 4 ? word / 4 * 16 * kWarpLanes + lane * 16 + word % 4 * 4
                                   : word * 4 * kWarpLanes + lane * 4;
}

/// Weights that are packed, or else have runs that start at multiples of 16 bytes.
struct Tiles {
    View matrices; ///< With a band for a row.
    int64_t rowStride;
    int stepStride, runStride, pieceStride;
    int lastRow, lastRun; ///< Lanes beyond them read these again.
};

/// A block takes some bands, for one group of columns and one slice of the steps.
struct StreamedArgs {
    Tiles tiles;
    Columns columns; ///< Its inputs are vectors of f32.
    View parts;      ///< Where column and slice go: the result itself, if there is one slice.
    int bands, steps;
    Divisor rowsPerBlock, stepsPerBlock, blocksPerGroup;
    int tilesAhead;  ///< How far each warp prefetches. Only packed tiles can be.
    bool readsEarly; ///< Whether the weights can be read while the previous kernel runs.
};

constexpr int64_t streamedSharedBytes(int64_t bands, int64_t steps, int64_t width) {
    return steps * width * (kStagedBytes + bands * kBandRows * 4);
}

Kernel<StreamedArgs> streamedKernel(std::string_view format);

/// A thread for each word of the packed tiles, which are padded with zeros.
struct PackArgs {
    View packed; ///< Words, by steps, by bands, by matrices.
    View weights;
    int runBytes, rowBytes, words;
};
Kernel<PackArgs> packKernel();

} // namespace opscope::cuda
