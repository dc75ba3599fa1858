#pragma once

// Products of a 16 x 16 operand in each warp's registers with columns in shared memory. On Hopper,
// four warps do them together and in the background; elsewhere each warp does its own, at once.
//
// The columns come in panels of kPanelDepth: 128 bytes a column, with its eight pieces of 16 bytes
// shuffled as panelOffset() says. A panel starts at a multiple of 1024.

#include "kernels/cuda/device/tensor_core.cuh"

namespace opscope::cuda {

constexpr int kPanelDepth = 64;

__device__ __forceinline__ int panelOffset(int column, int piece) {
    return column * 128 + (piece ^ column % 8) * 16;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

#define OPSCOPE_SUMS4(as, i) as(sums[i]), as(sums[i + 1]), as(sums[i + 2]), as(sums[i + 3])
#define OPSCOPE_SUMS8(as, i) OPSCOPE_SUMS4(as, i), OPSCOPE_SUMS4(as, i + 4)
#define OPSCOPE_SUMS16(as, i) OPSCOPE_SUMS8(as, i), OPSCOPE_SUMS8(as, i + 8)
#define OPSCOPE_SUMS32(as, i) OPSCOPE_SUMS16(as, i), OPSCOPE_SUMS16(as, i + 16)
#define OPSCOPE_SUMS64(as, i) OPSCOPE_SUMS32(as, i), OPSCOPE_SUMS32(as, i + 32)
#define OPSCOPE_NAMES4 "%0, %1, %2, %3"
#define OPSCOPE_NAMES8 OPSCOPE_NAMES4 ", %4, %5, %6, %7"
#define OPSCOPE_NAMES16 OPSCOPE_NAMES8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define OPSCOPE_NAMES32                                                                            \
    OPSCOPE_NAMES16                                                                                \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define OPSCOPE_NAMES64                                                                            \
    OPSCOPE_NAMES32                                                                                \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, "                \
    "%47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define OPSCOPE_WGMMA_OF(types, as, n, count, operands)                                            \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n types " {" OPSCOPE_NAMES##count            \
                 "}, " operands ";"                                                                \
                 : OPSCOPE_SUMS##count(as, 0)                                                      \
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(descriptor))
#define OPSCOPE_WGMMA(n, count, operands)                                                          \
    if constexpr (columns == n && std::is_same_v<Pair, __half2>) {                                 \
        OPSCOPE_WGMMA_OF("k16.f32.f16.f16", "+f", n, count, operands ", 1, 1, 1, 0");              \
    } else if constexpr (columns == n && std::is_same_v<Pair, __nv_bfloat162>) {                   \
        OPSCOPE_WGMMA_OF("k16.f32.bf16.bf16", "+f", n, count, operands ", 1, 1, 1, 0");            \
    } else if constexpr (columns == n) {                                                           \
        OPSCOPE_WGMMA_OF("k32.s32.s8.s8", "+r", n, count, operands ", 1");                         \
    }

/// `parts[i]` multiplies values [16i, 16i + 16) of the panel. Returns once the product before this
/// one is done: until then, neither its parts nor its panel may change.
template <class Pair, int columns, class Sum>
__device__ __forceinline__ void multiplyPanel(Sum (&sums)[columns / 2], const uint4 (&parts)[4],
                                              uint32_t panel) {
    constexpr uint64_t shuffledBy128 = uint64_t{1} << 62;
    constexpr uint64_t strides = uint64_t{1024 / 16} << 32 | uint64_t{1} << 16;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int part = 0; part < 4; ++part) {
        const uint4 a = parts[part];
        const uint64_t descriptor = shuffledBy128 | strides | ((panel & 0x3ffff) / 16 + 2 * part);
        OPSCOPE_WGMMA(8, 4, "{%4, %5, %6, %7}, %8")
        OPSCOPE_WGMMA(16, 8, "{%8, %9, %10, %11}, %12")
        OPSCOPE_WGMMA(32, 16, "{%16, %17, %18, %19}, %20")
        OPSCOPE_WGMMA(64, 32, "{%32, %33, %34, %35}, %36")
        OPSCOPE_WGMMA(128, 64, "{%64, %65, %66, %67}, %68")
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

template <class Sum, int count>
__device__ __forceinline__ void finishPanels(Sum (&sums)[count]) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (Sum& sum : sums) {
        if constexpr (std::is_same_v<Sum, float>) {
            asm volatile("" : "+f"(sum)::"memory");
        } else {
            asm volatile("" : "+r"(sum)::"memory");
        }
    }
}

/// Between writing a panel and the barrier before its product.
__device__ __forceinline__ void publishPanels() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

#else

template <class Pair, int columns, class Sum>
__device__ __forceinline__ void multiplyPanel(Sum (&sums)[columns / 2], const uint4 (&parts)[4],
                                              uint32_t panel) {
    const int lane = threadIdx.x % kWarpLanes;
#pragma unroll
    for (int part = 0; part < 4; part += 2) {
#pragma unroll
        for (int octet = 0; octet < columns / 8; ++octet) {
            const uint4 b =
                loadMatrices(panel + panelOffset(8 * octet + lane % 8, 2 * part + lane / 8));
            multiplyAdd<Pair>(&sums[4 * octet], parts[part], b.x, b.y);
            multiplyAdd<Pair>(&sums[4 * octet], parts[part + 1], b.z, b.w);
        }
    }
}

template <class Sum, int count>
__device__ __forceinline__ void finishPanels(Sum (& /*sums*/)[count]) {}
__device__ __forceinline__ void publishPanels() {}

#endif

} // namespace opscope::cuda
