#pragma once

// Conversions of 16-bit floats, held in the low half of a 32-bit word. They have no branches, so
// `Word` and `Float` may be scalars or the compiler's vectors of them.

#include "kernels/quant/unrolling.h"

#include <cstdint>
#include <cstring>

namespace opscope {

template <class T>
OPSCOPE_INLINE T loadAs(const void* memory) {
    T value;
    std::memcpy(&value, memory, sizeof value);
    return value;
}

template <class T>
OPSCOPE_INLINE void storeAs(void* memory, T value) {
    std::memcpy(memory, &value, sizeof value);
}

template <class Float = float, class Word = uint32_t>
OPSCOPE_INLINE Float halfToFloat(Word half) {
    const Word shifted = (half & 0x7fffU) << 13;
    const Word exponent = shifted & 0x0f800000U;
    const Word normal = exponent == 0x0f800000U ? shifted + (224U << 23) : shifted + (112U << 23);
    const Float subnormal = __builtin_bit_cast(Float, shifted + (113U << 23)) - 0x1p-14F;
    const Word magnitude = exponent == 0U ? __builtin_bit_cast(Word, subnormal) : normal;
    return __builtin_bit_cast(Float, magnitude | (half & 0x8000U) << 16);
}

/// Rounds to the nearest, ties to even.
template <class Word = uint32_t, class Float = float>
OPSCOPE_INLINE Word floatToHalf(Float value) {
    const Word bits = __builtin_bit_cast(Word, value);
    const Word magnitude = bits & 0x7fffffffU;
    const Word normal = (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
    // The last place of 0.5 is worth one subnormal step, so the addition does the rounding.
    const Word subnormal =
        __builtin_bit_cast(Word, __builtin_bit_cast(Float, magnitude) + 0.5F) - (126U << 23);
    const Word finite = magnitude < 113U << 23 ? subnormal : normal;
    const Word beyond = magnitude > 0x7f800000U ? Word{} + 0x7e00U : Word{} + 0x7c00U;
    return (magnitude < 143U << 23 ? finite : beyond) | (bits >> 16 & 0x8000U);
}

template <class Float = float, class Word = uint32_t>
OPSCOPE_INLINE Float bfloatToFloat(Word bfloat) {
    return __builtin_bit_cast(Float, bfloat << 16);
}

/// Rounds to the nearest, ties to even.
template <class Word = uint32_t, class Float = float>
OPSCOPE_INLINE Word floatToBfloat(Float value) {
    const Word bits = __builtin_bit_cast(Word, value);
    const Word rounded = (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
    return (bits & 0x7fffffffU) > 0x7f800000U ? bits >> 16 | 0x40U : rounded;
}

} // namespace opscope
