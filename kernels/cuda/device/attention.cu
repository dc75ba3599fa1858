#include "kernels/cuda/device/attention.h"
#include "kernels/cuda/device/tensor_core.cuh"

namespace opscope::cuda {
namespace {

constexpr int kKeyOctets = kTileKeys / 8;
constexpr int kValueOctets = kTileValues / 8;

/// Fills `rows` rows of shared memory with f16, from octet `first` of the tensor's rows on.
/// `rowAt` gives null for a row of zeros.
__device__ __forceinline__ void fillTile(__half* tile, int rows, int pitch, const View& view,
                                         int first, auto rowAt) {
    constexpr int lanesPerRow = 16;
    constexpr int stride = kAttentionWarps * kWarpLanes / lanesPerRow;
    const bool isReady = view.isVector && view.type == Scalar::F16;
    for (int octet = threadIdx.x % lanesPerRow; 8 * octet < pitch - 8; octet += lanesPerRow) {
        for (int row = threadIdx.x / lanesPerRow; row < rows; row += stride) {
            const std::byte* from = rowAt(row);
            uint4* to = reinterpret_cast<uint4*>(tile + row * pitch) + octet;
            if (from == nullptr || 8 * (first + octet) >= view.width()) {
                *to = {};
            } else if (isReady) {
                copyAsync(sharedAddress(to), from + 16 * (first + octet));
            } else {
                *to = halvesOf(loadOctet(view, from, first + octet));
            }
        }
    }
}

/// What a lane knows of one of its two queries.
struct Query {
    const std::byte* mask = nullptr;
    float slope = 0;
    int outRow = -1; ///< Negative for padding.
    float top = Largest::none;
    float total = 0;
};

/// Turns one query's scores into weights, and returns the factor on all that it has mixed so far.
__device__ __forceinline__ float weigh(const AttentionArgs& args, Query& query, int half,
                                       int firstKey, int endKey, float (&scores)[kKeyOctets][4]) {
    const View& mask = args.weighting.mask;
    float top = query.top;
#pragma unroll
    for (int i = 0; i < 2 * kKeyOctets; ++i) {
        const int key = firstKey + i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2;
        float& score = scores[i / 2][2 * half + i % 2];
        score *= args.weighting.scale;
        score = args.cap != 0 ? args.cap * tanhf(score / args.cap) : score;
        if (key >= endKey) {
            score = -INFINITY;
        } else if (query.mask != nullptr) {
            score += query.slope *
                     __half2float(*reinterpret_cast<const __half*>(query.mask + key * mask.nb[0]));
        }
        top = fmaxf(top, score);
    }
    top = acrossLanes<4>(top, Largest{});
    const float kept = __expf(query.top - top);
    query.top = top;
    query.total *= kept;
#pragma unroll
    for (int i = 0; i < 2 * kKeyOctets; ++i) {
        float& score = scores[i / 2][2 * half + i % 2];
        query.total += score = __expf(score - top);
    }
    return kept;
}

__global__ void __launch_bounds__(kAttentionWarps* kWarpLanes)
    attend(const __grid_constant__ AttentionArgs args, int copy) {
    extern __shared__ uint4 shared[];
    const int pitch = sharedPitch(args.keys.width());
    constexpr int valuePitch = sharedPitch(kTileValues);
    auto* queryTile = reinterpret_cast<__half*>(shared);
    __half* keyTile = queryTile + args.queriesPerBlock * pitch;
    __half* valueTile = keyTile + kTileKeys * pitch;

    const int lane = threadIdx.x % kWarpLanes;
    const int warpRow = threadIdx.x / kWarpLanes * kWarpQueries;
    const int keyHead = args.keys.ne[2].rest(args.blocksPerKeyHead.quotient(blockIdx.x));
    const int batch = args.keys.ne[2].quotient(args.blocksPerKeyHead.quotient(blockIdx.x));
    const int firstQuery = args.blocksPerKeyHead.rest(blockIdx.x) * args.queriesPerBlock;
    const int tokens = args.queries.ne[1].value();
    const int queryCount =
        min(args.queriesPerBlock, tokens * args.headsPerKey.value() - firstQuery);
    const auto indexOf = [&](int row) {
        return RowIndex{
            args.headsPerKey.quotient(firstQuery + row),
            keyHead * args.headsPerKey.value() + args.headsPerKey.rest(firstQuery + row), batch};
    };
    Query queries[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
        if (const int row = warpRow + lane / 4 + 8 * half; row < queryCount) {
            const RowIndex index = indexOf(row);
            const View& mask = args.weighting.mask;
            queries[half] = {mask.data != nullptr ? mask.row(copy, mask.wrapped(index)) : nullptr,
                             args.weighting.slopes[index.i2],
                             (batch * tokens + index.i1) * args.queries.ne[2].value() + index.i2};
        }
    }
    takeTurn();
    fillTile(queryTile, args.queriesPerBlock, pitch, args.queries, 0, [&](int row) {
        return row < queryCount ? args.queries.row(copy, indexOf(row)) : nullptr;
    });

    float mixed[kValueOctets][4] = {};
    const int endKey = min(args.keys.ne[1].value(), int(blockIdx.y + 1) * args.keysPerSlice);
    for (int firstKey = blockIdx.y * args.keysPerSlice; firstKey < endKey; firstKey += kTileKeys) {
        const auto fill = [&](__half* tile, int tilePitch, const View& view, int firstOctet) {
            fillTile(tile, kTileKeys, tilePitch, view, firstOctet, [&](int row) {
                const RowIndex index{firstKey + row, keyHead, args.batchesPerKey.quotient(batch)};
                return index.i1 < endKey ? view.row(copy, index) : nullptr;
            });
        };
        __syncthreads();
        fill(keyTile, pitch, args.keys, 0);
        fill(valueTile, valuePitch, args.values, blockIdx.z * kValueOctets);
        awaitOwnCopies();
        __syncthreads();
        if (warpRow >= queryCount) {
            continue;
        }

        float scores[kKeyOctets][4] = {};
        for (int depth = 0; depth < pitch - 8; depth += 16) {
            const int place = lane % 16 * pitch + depth + lane / 16 * 8;
            const uint4 q = loadMatrices(sharedAddress(queryTile + warpRow * pitch + place));
#pragma unroll
            for (int octet = 0; octet < kKeyOctets; octet += 2) {
                const uint4 k = loadMatrices(sharedAddress(keyTile + 8 * octet * pitch + place));
                multiplyAdd(scores[octet], q, k.x, k.z);
                multiplyAdd(scores[octet + 1], q, k.y, k.w);
            }
        }
#pragma unroll
        for (int half = 0; half < 2; ++half) {
            const float kept = weigh(args, queries[half], half, firstKey, endKey, scores);
#pragma unroll
            for (auto& sums : mixed) {
                sums[2 * half] *= kept;
                sums[2 * half + 1] *= kept;
            }
        }
#pragma unroll
        for (int keys = 0; keys < kKeyOctets; keys += 2) {
            const float* low = scores[keys];
            const float* high = scores[keys + 1];
            const uint4 weights{halfPair(low[0], low[1]), halfPair(low[2], low[3]),
                                halfPair(high[0], high[1]), halfPair(high[2], high[3])};
            const __half* rows = valueTile + (8 * keys + lane % 16) * valuePitch + lane / 16 * 8;
#pragma unroll
            for (int octet = 0; octet < kValueOctets; octet += 2) {
                const uint4 v = loadMatrices<true>(sharedAddress(rows + 8 * octet));
                multiplyAdd(mixed[octet], weights, v.x, v.y);
                multiplyAdd(mixed[octet + 1], weights, v.z, v.w);
            }
        }
    }

#pragma unroll
    for (int half = 0; half < 2; ++half) {
        const Query& query = queries[half];
        const float total = acrossLanes<4>(query.total, Sum{});
        if (query.outRow < 0) {
            continue;
        }
        const RowIndex place{query.outRow, int(blockIdx.y)};
        if (lane % 4 == 0 && blockIdx.z == 0) {
            *reinterpret_cast<float2*>(args.totals.row(0, place)) = {query.top, total};
        }
        auto* pairs = reinterpret_cast<float2*>(args.mixed.row(0, place));
#pragma unroll
        for (int octet = 0; octet < kValueOctets; ++octet) {
            if (const int number = blockIdx.z * kValueOctets + octet;
                8 * number < args.mixed.width()) {
                pairs[4 * number + lane % 4] = {mixed[octet][2 * half], mixed[octet][2 * half + 1]};
            }
        }
    }
}

__global__ void joinSlices(const AttentionArgs args, int copy) {
    const int thread = threadNumber();
    const int number = args.grid.perRow.rest(thread);
    const int row = args.grid.perRow.quotient(thread);
    takeTurn();
    if (thread >= args.grid.count) {
        return;
    }
    const RowIndex index = args.out.indexOf(row);
    const View& sinks = args.weighting.sinks;
    float top = sinks.data != nullptr ? sinks.at<float>(copy, index.i1) : Largest::none;
    float total = sinks.data != nullptr ? 1 : 0;
    Octet sum{};
#pragma unroll 8
    for (int slice = 0; slice < args.slices; ++slice) {
        const auto part = *reinterpret_cast<const float2*>(args.totals.row(0, {row, slice}));
        const Octet added = loadFloats(args.mixed.row(0, {row, slice}), number);
        const float higher = fmaxf(top, part.x);
        const float kept = __expf(top - higher);
        const float share = __expf(part.x - higher);
        top = higher;
        total = total * kept + part.y * share;
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            sum.values[i] = sum.values[i] * kept + added.values[i] * share;
        }
    }
    const float factor = total > 0 ? 1 / total : 0;
#pragma unroll
    for (float& value : sum.values) {
        value *= factor;
    }
    storeOctet(args.out, args.out.row(copy, index), number, sum);
}

} // namespace

Kernel<AttentionArgs> attentionKernel() { return kernelOf(attend); }
Kernel<AttentionArgs> attentionJoinKernel() { return kernelOf(joinSlices); }

} // namespace opscope::cuda
