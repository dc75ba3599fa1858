#pragma once

#include "kernels/cuda/device/elements.h"

namespace opscope::cuda {

constexpr int kAttentionWarps = 4;
constexpr int kWarpQueries = 16;
constexpr int kTileKeys = 32;
/// A block makes this many values of each result. Longer heads take several blocks.
constexpr int kTileValues = 128;

/// Halves from row to row in shared memory. The padding spreads rows over the banks.
constexpr int sharedPitch(int values) { return static_cast<int>(roundUp(values, 16)) + 8; }

constexpr int attentionSharedBytes(int queries, int headSize) {
    return 2 *
           ((queries + kTileKeys) * sharedPitch(headSize) + kTileKeys * sharedPitch(kTileValues));
}

/// The queries of all heads that share keys are the rows of one product, head by head within a
/// token. Blocks go along x by their queries and then by head of keys, along y by slice of the
/// keys, and along z by kTileValues.
struct AttentionArgs {
    OctetGrid grid; ///< Of the result.
    View out, queries, keys, values;
    Weighting weighting;
    float cap;
    Divisor headsPerKey, batchesPerKey, blocksPerKeyHead;
    int queriesPerBlock, keysPerSlice, slices;
    /// By slice and row of the result: the weighted values, before they are divided; and the
    /// largest score followed by the sum of the weights.
    View mixed, totals;
};

Kernel<AttentionArgs> attentionKernel();
/// Joins the slices, with a thread for each octet of the result.
Kernel<AttentionArgs> attentionJoinKernel();

} // namespace opscope::cuda
