#pragma once

// One lane's share of the product in byte_dot.h. It also runs on the host, where it is tested.

#include "kernels/cuda/device/block_readers.h"
#include "kernels/cuda/device/byte_dot.h"

namespace opscope::cuda {

/// Adds the products of four unsigned codes and four signed values.
OPSCOPE_INLINE int dotBytes(uint32_t codes, uint32_t values, int sum) {
#ifdef __CUDA_ARCH__
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(codes), "r"(values));
#else
    for (int shift = 0; shift < 32; shift += 8) {
        sum += static_cast<uint8_t>(codes >> shift) * static_cast<int8_t>(values >> shift);
    }
#endif
    return sum;
}

/// The codes of a group times its activations.
struct GroupDot {
    int all = 0;
    int negative = 0; ///< The part of `all` that should have been subtracted.

    OPSCOPE_INLINE void add(uint32_t codes, uint32_t values) { all = dotBytes(codes, values, all); }
    OPSCOPE_INLINE void add(CrossedQuad codes, uint32_t values) { add(codes.bytes, values); }
    OPSCOPE_INLINE void add(SignedQuad codes, uint32_t values) {
        const int shift = codes.first % 8;
        // Each of the four signs moves to the top of its byte, and then fills it.
        const uint32_t tops =
            (codes.signs >> (codes.first - shift) & 15U << shift) * (0x10204080U >> shift);
        add(codes.magnitudes, values);
        negative = dotBytes(codes.magnitudes & pickBytes(tops, 0, 0xba98), values, negative);
    }
};

template <class F>
using QuadOf = typename decltype(quant::octetCodes<F>(RunBlock{}, 0))::value_type;

template <class F>
constexpr Rounding kRoundingOf{F::groupValues, F::interleave,
                               std::is_same_v<QuadOf<F>, CrossedQuad>};

/// `record` points at the first piece of the lane's run.
template <class F>
OPSCOPE_INLINE float dotRun(const uint32_t* words, const uint32_t* codebook,
                            const std::byte* record) {
    struct alignas(16) Piece {
        uint32_t words[4];
    };
    const auto wordAt = [&](int offset) {
        const Piece piece = reinterpret_cast<const Piece*>(record)[offset / 16];
        return piece.words[offset % 16 / 4];
    };
    constexpr int octets = F::groupValues / 8;
    constexpr int zero = std::is_same_v<QuadOf<F>, SignedQuad> ? 0 : F::zero;
    float sum = 0;
    GroupDot dot;
    decodeRun<F>(words, codebook, [&](int octet, const auto& quads, float scale, float offset) {
        dot.add(quads[0], wordAt(offsetOfQuad(0, 2 * octet)));
        dot.add(quads[1], wordAt(offsetOfQuad(0, 2 * octet + 1)));
        if (octet % octets == octets - 1) {
            const int factors = offsetOfFactors(0, octet / octets);
            const float total = RunBlock::fromBits(wordAt(factors + 4));
            const float product = RunBlock::fromBits(wordAt(factors)) *
                                  static_cast<float>(dot.all - 2 * dot.negative);
            sum += scale * (zero != 0 ? product - zero * total : product);
            sum = F::hasOffset ? sum + offset * total : sum;
            dot = {};
        }
    });
    return sum;
}

} // namespace opscope::cuda
