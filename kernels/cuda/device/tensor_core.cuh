#pragma once

// Warp-wide matrix instructions. With g = lane / 4 and t = lane % 4, a lane holds:
//   a: rows g, g + 8, g, g + 8 of 16 x 16; columns 2t and 2t + 1, then 8 further on in z and w
//   b: column g of 16 x 8; rows 2t and 2t + 1, then 8 further on
//   sums: rows g, g, g + 8, g + 8 of 16 x 8; columns 2t and 2t + 1

#include "kernels/cuda/device/access.cuh"

#include <type_traits>

namespace opscope::cuda {

#define OPSCOPE_MMA(types, as)                                                                     \
    asm("mma.sync.aligned." types                                                                  \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                         \
        : as(sums[0]), as(sums[1]), as(sums[2]), as(sums[3])                                       \
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1))

/// `Pair` is what a register of the operands holds. With `char4`, they are twice as deep.
template <class Pair = __half2, class Sum>
__device__ __forceinline__ void multiplyAdd(Sum* sums, uint4 a, uint32_t b0, uint32_t b1) {
    if constexpr (std::is_same_v<Pair, __half2>) {
        OPSCOPE_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
    } else if constexpr (std::is_same_v<Pair, __nv_bfloat162>) {
        OPSCOPE_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
    } else {
        OPSCOPE_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
    }
}

#undef OPSCOPE_MMA

/// Four matrices of 8 x 8. Lanes 8i to 8i + 7 name the rows of matrix i.
template <bool isTransposed = false>
__device__ __forceinline__ uint4 loadMatrices(uint32_t row) {
    uint4 m;
    if constexpr (isTransposed) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                     : "r"(row)
                     : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                     : "r"(row)
                     : "memory");
    }
    return m;
}

} // namespace opscope::cuda
