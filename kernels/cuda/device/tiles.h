#pragma once

// How the products that are bound by reading a block format go through it. A warp works on a tile:
// a band of 8 rows by a step of 4 runs. Each lane takes one run into its registers, where every
// offset and shift of the format is a constant.

#include "kernels/cuda/device/view.h"

namespace opscope::cuda {

constexpr int kRunValues = 256;
constexpr int kBandRows = 8;
constexpr int kStepRuns = 4;
constexpr int kStepValues = kStepRuns * kRunValues;

/// Which run of its tile a lane takes.
struct RunPlace {
    int row, run;
};

enum class LaneOrder : int32_t {
    RunsFirst, ///< As the tensor cores have it.
    RowsFirst  ///< Neighbours read the same activations.
};

constexpr RunPlace placeOfLane(LaneOrder order, int lane) {
    return order == LaneOrder::RunsFirst ? RunPlace{lane / kStepRuns, lane % kStepRuns}
                                         : RunPlace{lane % kBandRows, lane / kBandRows};
}

/// Where a packed tile keeps a word of a lane's run: 16 bytes of each lane in turn, so that a warp
/// loads neighbouring addresses, and likewise the single words that are left over.
constexpr int packedOffset(int runWords, int lane, int word) {
    return word < runWords / 4 * 4 ? word / 4 * 16 * kWarpLanes + lane * 16 + word % 4 * 4
                                   : word * 4 * kWarpLanes + lane * 4;
}

/// Weights that are packed, or else have runs that start at multiples of 16 bytes.
struct Tiles {
    std::byte* data;
    int64_t copyStride, stride3, stride2, bandStride, rowStride;
    int stepStride, runStride, pieceStride;
    int lastRow, lastRun; ///< Lanes beyond them read these again.
    int steps;
    bool readsEarly; ///< Whether they can be found and read while the previous kernel runs.
};

/// A thread for each word of the packed tiles, which are padded with zeros.
struct PackArgs {
    View packed; ///< Words, by steps, by bands, by matrices.
    View weights;
    int runBytes, rowBytes, words;
    LaneOrder order;
};
Kernel<PackArgs> packKernel();

} // namespace opscope::cuda
