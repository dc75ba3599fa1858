#include "kernels/cuda/device/peaks.h"
#include "kernels/cuda/device/warpgroup.cuh"

namespace opscope::cuda {
namespace {

constexpr int kColumns = 128;
constexpr int kChains = 16;
constexpr int kFloatSteps = 16;

/// Keeps the work from being optimised away.
template <class T, int count>
__device__ __forceinline__ void keep(const PeakArgs& args, const T (&sums)[count]) {
    T total = 0;
#pragma unroll
    for (const T sum : sums) {
        total += sum;
    }
    if (args.rounds < 0) {
        *reinterpret_cast<T*>(args.memory) = total;
    }
}

__global__ void __launch_bounds__(kPeakThreads) readMemory(const PeakArgs args, int /*copy*/) {
    takeTurn();
    const auto* pieces = reinterpret_cast<const uint4*>(args.memory);
    const int count = args.bytes / sizeof(uint4);
    uint32_t seen = 0;
    for (int round = 0; round < args.rounds; ++round) {
#pragma unroll 4
        for (int i = threadNumber(); i < count; i += gridDim.x * kPeakThreads) {
            // Past the first-level cache, which would hold a small buffer from round to round.
            const uint4 piece = __ldcg(pieces + i);
            seen |= piece.x | piece.y | piece.z | piece.w;
        }
    }
    if (seen == 0) {
        *args.memory = {};
    }
}

__global__ void __launch_bounds__(kPeakThreads) multiplyFloats(const PeakArgs args, int /*copy*/) {
    takeTurn();
    float sums[kChains];
#pragma unroll
    for (int i = 0; i < kChains; ++i) {
        sums[i] = threadIdx.x + i;
    }
    const float factor = 1.0F / args.rounds;
    for (int round = 0; round != args.rounds; ++round) {
#pragma unroll
        for (int i = 0; i < kFloatSteps * kChains; ++i) {
            sums[i % kChains] = fmaf(sums[i % kChains], factor, 1);
        }
    }
    keep(args, sums);
}

/// Operands are small whole numbers: a ceiling must not sink with the power that random bits draw.
template <class Sum>
__global__ void __launch_bounds__(kPeakThreads) multiplyTiles(const PeakArgs args, int /*copy*/) {
    __shared__ __align__(1024) uint32_t panel[kColumns * kPanelDepth / 2];
    constexpr uint32_t ones = std::is_same_v<Sum, float> ? 0x3c003c00 : 0x01010101;
    for (int i = threadIdx.x; i < std::size(panel); i += kPeakThreads) {
        panel[i] = ones;
    }
    publishPanels();
    __syncthreads();
    takeTurn();
    const uint4 part{panel[threadIdx.x], panel[1], panel[2], panel[3]};
    const uint4 parts[] = {part, part, part, part};
    Sum sums[kColumns / 2] = {};
#pragma unroll 1
    for (int round = 0; round != args.rounds; ++round) {
        multiplyPanel<std::conditional_t<std::is_same_v<Sum, float>, __half2, char4>, kColumns>(
            sums, parts, sharedAddress(panel));
    }
    finishPanels(sums);
    keep(args, sums);
}

} // namespace

Kernel<PeakArgs> peakReadKernel() { return kernelOf(readMemory); }

PeakMultiplier peakMultiplier(Scalar type) {
    constexpr int ofPanel = 16 * kColumns * kPanelDepth / kWarpLanes;
    if (type == Scalar::F32) {
        return {kernelOf(multiplyFloats), kFloatSteps * kChains};
    }
    return type == Scalar::F16 ? PeakMultiplier{kernelOf(multiplyTiles<float>), ofPanel}
                               : PeakMultiplier{kernelOf(multiplyTiles<int>), 2 * ofPanel};
}

} // namespace opscope::cuda
