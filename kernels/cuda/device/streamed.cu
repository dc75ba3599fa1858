#include "kernels/cuda/device/block_readers.h"
#include "kernels/cuda/device/streamed.h"
#include "kernels/cuda/device/tensor_core.cuh"

namespace opscope::cuda {
namespace {

static_assert(kStepValues == kStepRuns * kRunValues);

template <class F>
constexpr int kRunWords = (kRunBytes<F> + 3) / 4;

template <class F>
__device__ __forceinline__ void loadRun(const Tiles& tiles, const std::byte* matrix, int band,
                                        int step, uint32_t* words) {
    const int lane = threadIdx.x % kWarpLanes;
    const unsigned row = min(band * kBandRows + lane / kStepRuns, tiles.lastRow);
    const unsigned run = min(step * kStepRuns + lane % kStepRuns, tiles.lastRun);
    const std::byte* tile =
        matrix + row / kBandRows * tiles.matrices.nb[1] + run / kStepRuns * tiles.stepStride;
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

/// One step of one column of the activations.
struct Stretch {
    const float* values;
    int count; ///< What is left of the column from here. Beyond it, zeros are staged.
};

/// Rounds the block's activations to f16. The octets of the four runs of a step take turns, and
/// each is stored as an operand whose rows 8 and up are its second quad.
template <int interleave>
__device__ __forceinline__ void stageInputs(const Stretch* stretches, int count,
                                            std::byte* staged) {
    constexpr int slots = kStepValues / 8;
    const int slot = threadIdx.x % slots;
    const int first =
        slot % kStepRuns * kRunValues + quant::valueIndex(interleave, slot / kStepRuns * 2, 0);
    const auto quadAt = [](const float* v) {
        return interleave == 1 ? *reinterpret_cast<const float4*>(v)
                               : float4{v[0], v[interleave], v[2 * interleave], v[3 * interleave]};
    };
    // Each thread has several loads under way at once.
    constexpr int batch = 4;
    const int stride = blockDim.x / slots;
    for (int start = threadIdx.x / slots; start < count; start += batch * stride) {
        float4 quads[batch][2] = {};
#pragma unroll
        for (int i = 0; i < batch; ++i) {
            if (const int item = start + i * stride;
                item < count && first < stretches[item].count) {
                const float* values = stretches[item].values + first;
                __builtin_assume(__isGlobal(values));
                quads[i][0] = quadAt(values);
                quads[i][1] = quadAt(values + quant::valueIndex(interleave, 1, 0));
            }
        }
#pragma unroll
        for (int i = 0; i < batch; ++i) {
            if (const int item = start + i * stride; item < count) {
                const auto [a, b] = quads[i];
                reinterpret_cast<uint4*>(staged + item * kStagedBytes)[slot] = {
                    halfPair(a.x, a.y), halfPair(b.x, b.y), halfPair(a.z, a.w), halfPair(b.z, b.w)};
            }
        }
    }
}

template <class F>
__device__ __forceinline__ uint32_t weightPair(const HalfQuad& quad, int pair, __half2 scale,
                                               __half2 offset) {
    const auto bias = bitsAs<__half2>((0x6400U + quad.zero) * 0x10001U);
    const __half2 level = __hsub2(bitsAs<__half2>(quad.pairs[pair]), bias);
    const auto factor = bitsAs<__half2>(bitsAs<uint32_t>(scale) ^ quad.signBits[pair]);
    return bitsAs<uint32_t>(F::hasOffset ? __hfma2(level, factor, offset) : __hmul2(level, factor));
}

/// Lanes without a column skip the load, which spares shared memory, and make sums that nobody
/// reads.
__device__ __forceinline__ void loadOperand(uint4& operand, uint32_t address, bool hasColumn) {
    asm volatile(
        "{ .reg .pred p; setp.ne.u32 p, %5, 0; @p ld.shared.v4.u32 {%0, %1, %2, %3}, [%4]; }"
        : "+r"(operand.x), "+r"(operand.y), "+r"(operand.z), "+r"(operand.w)
        : "r"(address), "r"(uint32_t{hasColumn}));
}

/// Rows 2t and 2t + 1 of a tile, times column g.
template <class F>
__device__ __forceinline__ float2 multiplyTile(const uint32_t* words, const uint32_t* codebook,
                                               uint32_t inputs, bool hasColumn) {
    float sums[2][4] = {};
    uint4 operands[2] = {};
    decodeRun<F>(
        words, codebook,
        [&](int octet, const HalfQuad& low, const HalfQuad& high, float scale, float offset) {
            uint4& operand = operands[octet % 2];
            loadOperand(operand, inputs + octet * kStepRuns * 16, hasColumn);
            const __half2 scales = __float2half2_rn(scale);
            const __half2 offsets = __float2half2_rn(offset);
            multiplyAdd(sums[0], operand, weightPair<F>(low, 0, scales, offsets),
                        weightPair<F>(low, 1, scales, offsets));
            multiplyAdd(sums[1], operand, weightPair<F>(high, 0, scales, offsets),
                        weightPair<F>(high, 1, scales, offsets));
        });
    return {sums[0][0] + sums[1][2], sums[0][1] + sums[1][3]};
}

/// Null for a format that has none. Scattered reads are much faster from shared memory.
template <class F>
__device__ __forceinline__ const uint32_t* sharedCodebook() {
    if constexpr (requires { F::codebook(); }) {
        constexpr int size = sizeof(F::codebook()) / sizeof(uint32_t);
        __shared__ uint32_t entries[size];
        for (int i = threadIdx.x; i < size; i += blockDim.x) {
            entries[i] = F::codebook()[i];
        }
        return entries;
    } else {
        return nullptr;
    }
}

template <class F>
__global__ void __launch_bounds__(kStreamedWarps* kWarpLanes, 1)
    streamedProduct(const __grid_constant__ StreamedArgs args, int copy) {
    extern __shared__ uint4 shared[];
    __shared__ Stretch stretches[kMostStretches];
    if (!args.readsEarly) {
        awaitPrevious();
    }
    const Columns& columns = args.columns;
    const ColumnGroup group = columns.group(copy, args.blocksPerGroup.quotient(blockIdx.x));
    if (group.count == 0) {
        return;
    }
    const int warps = blockDim.x / kWarpLanes;
    const int lane = threadIdx.x % kWarpLanes;
    const Divisor& steps = args.stepsPerBlock;
    const int rows = args.rowsPerBlock.value();
    const int firstBand = args.blocksPerGroup.rest(blockIdx.x) * (rows / kBandRows);
    const int firstStep = blockIdx.y * steps.value();
    const int tiles = min(rows / kBandRows, args.bands - firstBand) * steps.value();
    const std::byte* matrix = args.tiles.matrices.row(copy, {0, group.i2, group.i3});
    uint32_t words[kRunWords<F>];
    const auto load = [&](int tile) {
        if (tile < tiles) {
            loadRun<F>(args.tiles, matrix, firstBand + steps.quotient(tile),
                       firstStep + steps.rest(tile), words);
        }
    };
    const auto prefetch = [&](int tile) {
        if (const int step = firstStep + steps.rest(tile); tile < tiles && step < args.steps) {
            prefetchToL2(matrix + (firstBand + steps.quotient(tile)) * args.tiles.matrices.nb[1] +
                             step * args.tiles.stepStride,
                         args.tiles.stepStride);
        }
    };

    int tile = threadIdx.x / kWarpLanes;
    load(tile);
    if (lane < args.tilesAhead) {
        prefetch(tile + (lane + 1) * warps);
    }
    const int stretchCount = group.count * steps.value();
    if (threadIdx.x < stretchCount) {
        const int column = columns.column(group, threadIdx.x % group.count);
        const int first = (firstStep + threadIdx.x / group.count) * kStepValues;
        stretches[threadIdx.x] = {reinterpret_cast<const float*>(columns.input(copy, column)) +
                                      first,
                                  columns.inputs.width() - first};
    }
    const uint32_t* codebook = sharedCodebook<F>();
    __syncthreads();
    takeTurn();
    auto* staged = reinterpret_cast<std::byte*>(shared);
    auto* sums = reinterpret_cast<float*>(staged + stretchCount * kStagedBytes);
    stageInputs<F::interleave>(stretches, stretchCount, staged);
    __syncthreads();

    const int member = lane / kStepRuns;
    while (tile < tiles) {
        if (lane == 0 && args.tilesAhead > 0) {
            prefetch(tile + (args.tilesAhead + 1) * warps);
        }
        const int stretch = steps.rest(tile) * group.count + member;
        const float2 sum = multiplyTile<F>(
            words, codebook, sharedAddress(staged) + stretch * kStagedBytes + lane % kStepRuns * 16,
            member < group.count);
        if (member < group.count) {
            float* band = sums + stretch * rows + steps.quotient(tile) * kBandRows;
            reinterpret_cast<float2*>(band)[lane % kStepRuns] = sum;
        }
        load(tile += warps);
    }
    __syncthreads();

    for (int i = threadIdx.x; i < rows * group.count; i += blockDim.x) {
        const int owner = args.rowsPerBlock.quotient(i);
        const int row = args.rowsPerBlock.rest(i);
        if (firstBand * kBandRows + row < args.parts.width()) {
            float total = 0;
            for (int step = 0; step < steps.value(); ++step) {
                total += sums[(step * group.count + owner) * rows + row];
            }
            std::byte* to = args.parts.row(copy, {columns.column(group, owner), int(blockIdx.y)});
            reinterpret_cast<float*>(to)[firstBand * kBandRows + row] = total;
        }
    }
}

__global__ void packTiles(const PackArgs args, int copy) {
    const int thread = threadNumber();
    const int inTile = args.packed.ne[0].rest(thread);
    const RowIndex tile = args.packed.indexOf(args.packed.ne[0].quotient(thread));
    takeTurn();
    if (thread >= args.words) {
        return;
    }
    const int runWords = args.packed.width() / kWarpLanes;
    const int lane = inTile / runWords;
    const int word = inTile % runWords;
    const int row = tile.i2 * kBandRows + lane / kStepRuns;
    const int first = (tile.i1 * kStepRuns + lane % kStepRuns) * args.runBytes + 4 * word;
    const std::byte* from = args.weights.row(
        copy, {row, args.weights.ne[2].rest(tile.i3), args.weights.ne[2].quotient(tile.i3)});
    uint32_t bytes = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        if (row < args.weights.ne[1].value() && first + i < args.rowBytes) {
            bytes |= static_cast<uint32_t>(from[first + i]) << 8 * i;
        }
    }
    *reinterpret_cast<uint32_t*>(args.packed.row(copy, tile) + packedOffset(runWords, lane, word)) =
        bytes;
}

template <class... Formats>
Kernel<StreamedArgs> find(std::string_view format, quant::FormatList<Formats...> /*formats*/) {
    Kernel<StreamedArgs> found{};
    ((found = format == Formats::name ? kernelOf(streamedProduct<Formats>) : found), ...);
    return found;
}

} // namespace

Kernel<StreamedArgs> streamedKernel(std::string_view format) {
    return find(format, quant::AllFormats{});
}

Kernel<PackArgs> packKernel() { return kernelOf(packTiles); }

} // namespace opscope::cuda
