#include "kernels/cuda/device/run_dot.h"
#include "kernels/cuda/device/tiles.cuh"

namespace opscope::cuda {
namespace {

__global__ void roundToBytes(const RoundArgs args, int copy) {
    constexpr int runQuads = kRunValues / 4;
    const unsigned number = args.quadsPerRow.rest(threadNumber());
    const RowIndex index = args.inputs.indexOf(args.quadsPerRow.quotient(threadNumber()));
    const int quad = number % runQuads;
    const int run = number / runQuads % kStepRuns;
    const bool isWide = args.rounding.groupValues == 32;
    std::byte* record = args.records.row(0, index) + number / (kStepValues / 4) * kDotRecordBytes;
    const float* places[4];
#pragma unroll
    for (int byte = 0; byte < 4; ++byte) {
        const int place = number / runQuads * kRunValues + args.rounding.valueAt(quad, byte);
        const std::byte* from = args.inputs.row(copy, index) + place * args.inputs.nb[0];
        places[byte] = place < args.inputs.width() ? reinterpret_cast<const float*>(from) : nullptr;
    }
    // The product can fetch its weights meanwhile.
    admitNext();
    awaitPrevious();

    float values[4];
    float largest = 0;
#pragma unroll
    for (int byte = 0; byte < 4; ++byte) {
        values[byte] = places[byte] != nullptr ? *places[byte] : 0;
        largest = fmaxf(largest, fabsf(values[byte]));
    }
    const auto acrossGroup = [&](float value, auto combine) {
        return isWide ? acrossLanes<8>(value, combine) : acrossLanes<4>(value, combine);
    };
    largest = acrossGroup(largest, Largest{});
    const float perUnit = largest > 1e-30F ? __fdividef(127, largest) : 0;
    uint32_t bytes = 0;
#pragma unroll
    for (int byte = 0; byte < 4; ++byte) {
        bytes |= (__float2int_rn(values[byte] * perUnit) & 0xff) << 8 * byte;
    }
    *reinterpret_cast<uint32_t*>(record + offsetOfQuad(run, quad)) = bytes;
    const float size = largest * (1.0F / 127);
    const float total = size * acrossGroup(dotBytes(quant::inEveryByte(1), bytes, 0), Sum{});
    if (quad % (isWide ? 8 : 4) == 0) {
        *reinterpret_cast<float2*>(record + offsetOfFactors(run, isWide ? quad / 8 : quad / 4)) = {
            size, total};
    }
}

/// Few enough that most of a matrix is on its way to registers at once.
template <class F>
constexpr int kDotRegisters = std::max<int>(roundUp(kRunWords<F> + 24, 8), 56);

// Blocks are small and short-lived, so that those of the next product take their places one by one,
// and memory never runs dry.
template <class F>
__global__ void __maxnreg__(kDotRegisters<F>)
    byteDot(const __grid_constant__ DotArgs args, int copy) {
    extern __shared__ uint4 records[];
    __shared__ float sums[kMostDotWarps][kBandRows];
    if (!args.tiles.readsEarly) {
        awaitPrevious();
    }
    const Columns& columns = args.columns;
    const ColumnGroup group = columns.group(copy, args.blocksPerGroup.quotient(blockIdx.x));
    const int band = args.blocksPerGroup.rest(blockIdx.x) * blockDim.z + threadIdx.z;
    const std::byte* matrix = matrixOf(args.tiles, copy, group);
    const int lane = threadIdx.x;
    const int warp = threadIdx.z * blockDim.y + threadIdx.y;
    const uint32_t* codebook =
        sharedCodebook<F>(warp * kWarpLanes + lane, blockDim.y * blockDim.z * kWarpLanes);
    const std::byte* inputs = columns.input(copy, group.first) + 16 * lane;
    auto* record = reinterpret_cast<std::byte*>(records) + warp * kDotRecordBytes;
    if constexpr (kHasCodebook<F>) {
        __syncthreads();
    }

    float sum = 0;
#pragma unroll 1
    for (int step = threadIdx.y; step < args.tiles.steps; step += blockDim.y) {
        uint32_t words[kRunWords<F>];
        loadRun<F, LaneOrder::RowsFirst>(args.tiles, matrix, band, step, words);
        takeTurn(); // Only the first time does anything.
        constexpr int usedBytes = offsetOfFactors(0, kRunValues / F::groupValues);
#pragma unroll
        for (int done = 0; done < usedBytes; done += 16 * kWarpLanes) {
            if (done + 16 * lane < usedBytes) {
                copyAsync(sharedAddress(record) + done + 16 * lane,
                          inputs + step * kDotRecordBytes + done);
            }
        }
        awaitOwnCopies();
        __syncwarp();
        sum +=
            dotRun<F>(words, codebook, record + placeOfLane(LaneOrder::RowsFirst, lane).run * 16);
        __syncwarp();
    }

    sum += __shfl_xor_sync(~0U, sum, kBandRows);
    sum += __shfl_xor_sync(~0U, sum, 2 * kBandRows);
    if (lane < kBandRows) {
        sums[warp][lane] = sum;
    }
    __syncthreads();
    const int row = band * kBandRows + lane;
    if (threadIdx.y == 0 && lane < kBandRows && row < columns.out.width()) {
#pragma unroll
        for (int other = 1; other < kMostDotWarps; ++other) {
            sum += other < blockDim.y ? sums[warp + other][lane] : 0;
        }
        reinterpret_cast<float*>(columns.out.row(copy, {group.first}))[row] = sum;
    }
}

} // namespace

Kernel<RoundArgs> roundKernel() { return kernelOf(roundToBytes); }

DotKernel dotKernel(std::string_view format) {
    return forFormat(format, DotKernel{},
                     []<class F>(F) { return DotKernel{kernelOf(byteDot<F>), kRoundingOf<F>}; });
}

} // namespace opscope::cuda
