#pragma once

#include "kernels/cuda/device/access.cuh"
#include "kernels/cuda/device/block_readers.h"
#include "kernels/cuda/device/columns.h"

namespace opscope::cuda {

template <class F>
constexpr int kRunWords = (kRunBytes<F> + 3) / 4;

__device__ __forceinline__ const std::byte* matrixOf(const Tiles& tiles, int copy,
                                                     const ColumnGroup& group) {
    return tiles.data + copy * tiles.copyStride + group.i2 * tiles.stride2 +
           group.i3 * tiles.stride3;
}

template <class F, LaneOrder order>
__device__ __forceinline__ void loadRun(const Tiles& tiles, const std::byte* matrix, int band,
                                        int step, uint32_t* words) {
    const int lane = threadIdx.x % kWarpLanes;
    const RunPlace place = placeOfLane(order, lane);
    const unsigned row = min(band * kBandRows + place.row, tiles.lastRow);
    const unsigned run = min(step * kStepRuns + place.run, tiles.lastRun);
    const std::byte* tile =
        matrix + row / kBandRows * tiles.bandStride + run / kStepRuns * tiles.stepStride;
    const std::byte* own =
        tile + row % kBandRows * tiles.rowStride + run % kStepRuns * tiles.runStride;
#pragma unroll
    for (int piece = 0; piece < kRunWords<F> / 4; ++piece) {
        const uint4 four = __ldcs(reinterpret_cast<const uint4*>(own + piece * tiles.pieceStride));
        words[4 * piece] = four.x;
        words[4 * piece + 1] = four.y;
        words[4 * piece + 2] = four.z;
        words[4 * piece + 3] = four.w;
    }
#pragma unroll
    for (int word = kRunWords<F> / 4 * 4; word < kRunWords<F>; ++word) {
        words[word] = __ldcs(
            reinterpret_cast<const uint32_t*>(tile + packedOffset(kRunWords<F>, lane, word)));
    }
}

/// The format's codebook in shared memory, as Ranks, once the block has passed a barrier. Null for
/// a format that has none.
template <class F>
__device__ __forceinline__ const uint32_t* sharedCodebook(int thread, int threads) {
    if constexpr (kHasCodebook<F>) {
        constexpr int size = sizeof(F::codebook()) / sizeof(uint32_t);
        __shared__ uint32_t entries[size];
#pragma unroll 4
        for (int i = thread; i < size; i += threads) {
            entries[i] = ranksInOrder(F::codebook()[i]);
        }
        return entries;
    } else {
        return nullptr;
    }
}

} // namespace opscope::cuda
