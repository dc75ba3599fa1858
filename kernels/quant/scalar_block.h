#pragma once

#include "kernels/quant/format.h"

namespace opscope::quant {

/// Reads one block. Every other block reader has these members, with these meanings in each lane.
struct ScalarBlock {
    const std::byte* data;

    OPSCOPE_INLINE uint32_t word(int offset) const { return loadAs<uint32_t>(data + offset); }

    /// Up to 16 bits that lie within two bytes.
    OPSCOPE_INLINE uint32_t bits(int first, int width) const {
        const std::byte* start = data + first / 8;
        const uint32_t field =
            first % 8 + width > 8 ? loadAs<uint16_t>(start) : loadAs<uint8_t>(start);
        return field >> first % 8 & ((1U << width) - 1);
    }

    OPSCOPE_INLINE float half(int offset) const { return fromHalf(bits(8 * offset, 16)); }

    OPSCOPE_INLINE static float fromHalf(uint32_t half) {
#ifdef __CUDA_ARCH__
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(half)));
        return value;
#else
        return halfToFloat(half);
#endif
    }
    OPSCOPE_INLINE static float fromBits(uint32_t word) { return __builtin_bit_cast(float, word); }
    OPSCOPE_INLINE static float fromInteger(uint32_t word) {
        return static_cast<float>(static_cast<int32_t>(word));
    }

    OPSCOPE_INLINE static uint32_t gather(const uint32_t* table, uint32_t index) {
        return table[index];
    }

    /// No carry passes from one byte to the next.
    OPSCOPE_INLINE static uint32_t addBytes(uint32_t a, uint32_t b) {
        return ((a & inEveryByte(0x7f)) + (b & inEveryByte(0x7f))) ^ ((a ^ b) & inEveryByte(0x80));
    }

    /// -1 for each signed byte that is less than `limit`, and 0 for the others.
    OPSCOPE_INLINE static uint32_t isBelow(uint32_t quad, int8_t limit) {
        const auto test = [&](int shift) {
            return static_cast<int8_t>(quad >> shift) < limit ? 0xffU << shift : 0;
        };
        return test(0) | test(8) | test(16) | test(24);
    }

    /// Replaces each byte, which must be below 16, by its entry.
    OPSCOPE_INLINE static uint32_t lookUp(const ByteTable& table, uint32_t quad) {
        const auto entry = [&](int shift) { return uint32_t{table[quad >> shift & 15]} << shift; };
        return entry(0) | entry(8) | entry(16) | entry(24);
    }

    /// Sets bit `bit` of byte j where `flags` has bit `first + j`. That bit is clear and at most 4,
    /// and `first` is a multiple of four.
    OPSCOPE_INLINE static uint32_t setWhere(uint32_t quad, int bit, uint32_t flags, int first) {
        return quad | ((flags >> first & 15) * 0x00204081U & inEveryByte(1)) << bit;
    }
};

/// Decodes one block exactly as ggml does, the sign of zero included.
template <class F>
void decodeBlock(const std::byte* data, float* values) {
    const ScalarBlock block{data};
    std::array<uint8_t, F::values> codes;
    OPSCOPE_UNROLL
    for (int octet = 0; octet < F::values / 8; ++octet) {
        const auto quads = octetCodes<F>(block, octet);
        if constexpr (F::interleave == 1) {
            storeAs(&codes[8 * octet], quads[0]);
            storeAs(&codes[8 * octet + 4], quads[1]);
        } else {
            for (int i = 0; i < 8; ++i) {
                codes[valueIndex(F::interleave, 2 * octet + i / 4, i % 4)] =
                    quads[i / 4] >> i % 4 * 8;
            }
        }
    }
    for (int group = 0; group < F::values / F::groupValues; ++group) {
        const float scale = F::scale(block, group);
        float offset = -0.0F;
        if constexpr (F::hasOffset) {
            offset = F::offset(block, group);
        }
        const int first = group * F::groupValues;
        for (int i = 0; i < F::groupValues; ++i) {
            values[first + i] = scale * static_cast<float>(codes[first + i] - F::zero) + offset;
        }
    }
}

} // namespace opscope::quant
