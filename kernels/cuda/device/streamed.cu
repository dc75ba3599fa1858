#include "kernels/cuda/device/streamed.h"
#include "kernels/cuda/device/tensor_core.cuh"
#include "kernels/cuda/device/tiles.cuh"

namespace opscope::cuda {
namespace {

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

/// Rows 2t and 2t + 1 of a tile, times column g of each set of eight columns. `columns` is how many
/// there are from this lane's first one on.
template <class F, int sets>
__device__ __forceinline__ std::array<float2, sets>
multiplyTile(const uint32_t* words, const uint32_t* codebook, uint32_t inputs, int columns) {
    float sums[sets][2][4] = {};
    uint4 operands[4] = {};
    decodeRun<F>(words, codebook, [&](int octet, const auto& quads, float scale, float offset) {
        const __half2 scales = __float2half2_rn(scale);
        const __half2 offsets = __float2half2_rn(offset);
        const auto decoded = [&](int quad, int pair) {
            return weightPair<F>(halfQuad(quads[quad], F::zero), pair, scales, offsets);
        };
        const uint4 weights{decoded(0, 0), decoded(0, 1), decoded(1, 0), decoded(1, 1)};
#pragma unroll
        for (int set = 0; set < sets; ++set) {
            uint4& operand = operands[(octet * sets + set) % 4];
            loadOperand(operand, inputs + set * kSetColumns * kStagedBytes + octet * kStepRuns * 16,
                        set * kSetColumns < columns);
            multiplyAdd(sums[set][0], operand, weights.x, weights.y);
            multiplyAdd(sums[set][1], operand, weights.z, weights.w);
        }
    });
    std::array<float2, sets> products;
#pragma unroll
    for (int set = 0; set < sets; ++set) {
        products[set] = {sums[set][0][0] + sums[set][1][2], sums[set][0][1] + sums[set][1][3]};
    }
    return products;
}

template <class F, int sets>
__global__ void __launch_bounds__(kStreamedThreads, 1)
    streamedProduct(const __grid_constant__ StreamedArgs args, int copy) {
    extern __shared__ uint4 shared[];
    __shared__ Stretch stretches[kMostStretches];
    if (!args.tiles.readsEarly) {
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
    const std::byte* matrix = matrixOf(args.tiles, copy, group);
    uint32_t words[kRunWords<F>];
    const auto load = [&](int tile) {
        if (tile < tiles) {
            loadRun<F, LaneOrder::RunsFirst>(args.tiles, matrix, firstBand + steps.quotient(tile),
                                             firstStep + steps.rest(tile), words);
        }
    };

    int tile = threadIdx.x / kWarpLanes;
    load(tile);
    const int stretchCount = group.count * steps.value();
    if (threadIdx.x < stretchCount) {
        const int column = columns.column(group, threadIdx.x % group.count);
        const int first = (firstStep + threadIdx.x / group.count) * kStepValues;
        stretches[threadIdx.x] = {reinterpret_cast<const float*>(columns.input(copy, column)) +
                                      first,
                                  columns.inputs.width() - first};
    }
    const uint32_t* codebook = sharedCodebook<F>(threadIdx.x, blockDim.x);
    __syncthreads();
    takeTurn();
    auto* staged = reinterpret_cast<std::byte*>(shared);
    auto* sums = reinterpret_cast<float*>(staged + stretchCount * kStagedBytes);
    stageInputs<F::interleave>(stretches, stretchCount, staged);
    __syncthreads();

    const int member = lane / kStepRuns;
    while (tile < tiles) {
        const int stretch = steps.rest(tile) * group.count + member;
        const auto products = multiplyTile<F, sets>(
            words, codebook, sharedAddress(staged) + stretch * kStagedBytes + lane % kStepRuns * 16,
            group.count - member);
#pragma unroll
        for (int set = 0; set < sets; ++set) {
            if (set * kSetColumns + member < group.count) {
                float* band =
                    sums + (stretch + set * kSetColumns) * rows + steps.quotient(tile) * kBandRows;
                reinterpret_cast<float2*>(band)[lane % kStepRuns] = products[set];
            }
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

} // namespace

Kernel<StreamedArgs> streamedKernel(std::string_view format, int width) {
    return forFormat(format, Kernel<StreamedArgs>{}, [width]<class F>(F) {
        return kernelOf(width <= kSetColumns ? streamedProduct<F, 1> : streamedProduct<F, 2>);
    });
}

} // namespace opscope::cuda
