#pragma once

// The two ways in which kernels read the formats of kernels/quant: an octet from anywhere in
// memory, and a whole run from registers. Both also run on the host, where they are tested.

#include "kernels/cuda/device/tiles.h"
#include "kernels/quant/formats.h"
#include "kernels/quant/scalar_block.h"

namespace opscope::cuda {

/// The instruction `prmt`: each of the selector's four low nibbles picks a byte of the eight, or
/// with its top bit that byte's sign.
OPSCOPE_INLINE uint32_t pickBytes(uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t picked = 0;
#ifdef __CUDA_ARCH__
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(selector));
#else
    for (int i = 0; i < 4; ++i, selector >>= 4) {
        const uint32_t byte = ((selector & 4) != 0 ? high : low) >> (selector & 3) * 8 & 0xff;
        picked |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
#endif
    return picked;
}

/// Four bytes of a quad in the order 0, 2, 1, 3, which is cheaper to look up than their own.
struct CrossedQuad {
    uint32_t bytes;
};

/// A value is negative where `signs` has bit `first` and the three above it.
struct SignedQuad {
    uint32_t magnitudes;
    uint32_t signs;
    int first;
};

/// Four values as pairs of binary16: each is 1024 + zero + its level, times its sign.
struct HalfQuad {
    std::array<uint32_t, 2> pairs;
    int zero = 0;
    std::array<uint32_t, 2> signBits{};
};

constexpr uint32_t kExponentOf1024 = quant::inEveryByte(0x64);

OPSCOPE_INLINE HalfQuad halfQuad(uint32_t codes, int zero) {
    return {{pickBytes(codes, kExponentOf1024, 0x4140), pickBytes(codes, kExponentOf1024, 0x4342)},
            zero};
}

OPSCOPE_INLINE HalfQuad halfQuad(CrossedQuad codes, int zero) {
    return {{pickBytes(codes.bytes, kExponentOf1024, 0x4240),
             pickBytes(codes.bytes, kExponentOf1024, 0x4341)},
            zero};
}

OPSCOPE_INLINE HalfQuad halfQuad(SignedQuad codes, int /*zero*/) {
    HalfQuad quad = halfQuad(codes.magnitudes, 0);
    const uint32_t byte = codes.signs >> codes.first / 8 * 8 & 0xff;
    for (int pair = 0; pair < 2; ++pair) {
        // Two copies of the byte, placed so that neighbouring bits reach the two signs.
        quad.signBits[pair] = byte * (0x40008000U >> (codes.first % 8 + 2 * pair)) & 0x80008000U;
    }
    return quad;
}

/// Bytes [first, first + 4) of a table, each less `base`.
OPSCOPE_INLINE uint32_t tableWord(const quant::ByteTable& table, int first, int base = 0) {
    uint32_t word = 0;
    OPSCOPE_UNROLL
    for (int i = 0; i < 4; ++i) {
        word |= static_cast<uint32_t>((table[first + i] - base) & 0xff) << 8 * i;
    }
    return word;
}

template <class F>
constexpr int kRunBytes = kRunValues / F::values * F::bytes;

template <class F>
constexpr bool kHasCodebook = requires { F::codebook(); };

/// Calls `body` with the format of that name, if there is one.
template <class Result>
Result forFormat(std::string_view name, Result otherwise, auto body) {
    [&]<class... Formats>(quant::FormatList<Formats...> /*formats*/) {
        ((otherwise = name == Formats::name ? body(Formats{}) : otherwise), ...);
    }(quant::AllFormats{});
    return otherwise;
}

/// An entry of a codebook, with the rank of value j in nibble j: ready to pick bytes with.
struct Ranks {
    uint32_t nibbles;
};

OPSCOPE_INLINE uint32_t ranksInOrder(uint32_t entry) {
    const uint32_t first = quant::ranksOf(entry, 0);
    const uint32_t second = quant::ranksOf(entry, 1);
    return pickBytes(first + (first >> 4), second + (second >> 4), 0x6420);
}

/// A block among the words of a run. Once offsets are constants, the words stay in registers.
struct RunBlock : quant::ScalarBlock {
    const uint32_t* words;
    int start;
    const uint32_t* codebook;

    OPSCOPE_INLINE uint32_t word(int offset) const {
        const int first = start + offset;
        return first % 4 == 0 ? words[first / 4]
                              : pickBytes(words[first / 4], words[first / 4 + 1],
                                          0x3210 + 0x1111 * (first % 4));
    }
    OPSCOPE_INLINE uint32_t bits(int first, int width) const {
        const int bit = 8 * start + first;
        if (width == 8 && bit % 8 == 0) {
            return pickBytes(words[bit / 32], 0, 0x4440 + bit % 32 / 8);
        }
        const uint32_t field =
            bit % 32 + width > 32 ? word(first / 8) >> first % 8 : words[bit / 32] >> bit % 32;
        return field & ((1U << width) - 1);
    }
    OPSCOPE_INLINE float half(int offset) const { return fromHalf(bits(8 * offset, 16)); }
    OPSCOPE_INLINE Ranks gather(const uint32_t* /*table*/, uint32_t index) const {
        return {codebook[index]};
    }

    OPSCOPE_INLINE static uint32_t isBelow(uint32_t quad, int8_t limit) {
        // As unsigned bytes, those that reach the limit carry when the rest to 256 is added.
        const uint32_t bytes = quad ^ quant::inEveryByte(0x80);
        const uint32_t rest = quant::inEveryByte(128 - limit);
        const uint32_t low = (bytes & quant::inEveryByte(0x7f)) + (rest & quant::inEveryByte(0x7f));
        return pickBytes(~((bytes & rest) | (low & (bytes | rest))), 0, 0xba98);
    }

    OPSCOPE_INLINE static CrossedQuad lookUp(const quant::ByteTable& table, uint32_t quad) {
        const uint32_t selector = quad + (quad >> 12);
        const auto half = [&](int first, uint32_t nibbles) {
            return pickBytes(tableWord(table, first), tableWord(table, first + 4), nibbles);
        };
        const uint32_t all =
            tableWord(table, 0) | tableWord(table, 4) | tableWord(table, 8) | tableWord(table, 12);
        if ((all & quant::inEveryByte(0x80)) == 0) {
            // The half that a nibble does not mean gives the sign of an entry, which is zero.
            return {half(0, selector) | half(8, selector ^ 0x8888)};
        }
        const uint32_t isUpper = pickBytes(quad << 4, 0, 0xb9a8);
        return {(half(0, selector & 0x7777) & ~isUpper) | (half(8, selector & 0x7777) & isUpper)};
    }
};

// The formats find these in place of their own, because of the types of their arguments.

OPSCOPE_INLINE Ranks ranksOf(Ranks entry, int quad) { return {entry.nibbles >> quad % 2 * 16}; }

OPSCOPE_INLINE uint32_t iq1Codes(Ranks entry, uint32_t isDown, int quad) {
    const uint32_t ofEachRank = quant::iq1Codes(0x03020100U, isDown, 0);
    return pickBytes(ofEachRank, 0, ranksOf(entry, quad).nibbles);
}

OPSCOPE_INLINE SignedQuad signedCodes(RunBlock /*block*/, const quant::ByteTable& levels,
                                      Ranks ranks, uint32_t signs, int first) {
    const int zero = (levels[0] + levels[8]) / 2;
    return {pickBytes(tableWord(levels, 0, zero), tableWord(levels, 4, zero), ranks.nibbles), signs,
            first};
}

OPSCOPE_INLINE uint32_t withParity(RunBlock /*block*/, uint32_t sevens) {
    uint32_t folded = sevens ^ sevens << 4;
    folded ^= folded << 2;
    return sevens | ((folded ^ folded << 1) & quant::inEveryByte(0x80));
}

/// Calls `body(octet, quads, scale, offset)` for each octet of a run. Its two quads stand for the
/// values that quant::valueIndex() names. `codebook` is the format's own, through ranksInOrder().
template <class F>
OPSCOPE_INLINE void decodeRun(const uint32_t* words, const uint32_t* codebook, auto body) {
    OPSCOPE_UNROLL
    for (int group = 0; group < kRunValues / F::groupValues; ++group) {
        constexpr int groups = F::values / F::groupValues;
        constexpr int octets = F::groupValues / 8;
        const RunBlock block{{}, words, group / groups * F::bytes, codebook};
        const float scale = F::scale(block, group % groups);
        float offset = 0;
        if constexpr (F::hasOffset) {
            offset = F::offset(block, group % groups);
        }
        OPSCOPE_UNROLL
        for (int octet = 0; octet < octets; ++octet) {
            body(group * octets + octet,
                 quant::octetCodes<F>(block, group % groups * octets + octet), scale, offset);
        }
    }
}

/// What the address of every block of a format is a multiple of.
constexpr int blockAlignment(int bytes) { return bytes % 4 == 0 ? 4 : 2 - bytes % 2; }

/// A block in memory. A GPU cannot load a word from just any address.
template <int alignment>
struct MemoryBlock : quant::ScalarBlock {
    OPSCOPE_INLINE uint32_t word(int offset) const {
        return loadAs<uint32_t>(__builtin_assume_aligned(data + offset, alignment));
    }
    OPSCOPE_INLINE float half(int offset) const {
        return fromHalf(loadAs<uint16_t>(__builtin_assume_aligned(data + offset, 2)));
    }
    OPSCOPE_INLINE static uint32_t lookUp(const quant::ByteTable& table, uint32_t quad) {
        return pickBytes(RunBlock::lookUp(table, quad).bytes, 0, 0x3120);
    }
};

/// Values [8 * number, 8 * number + 8) of a row, exactly as quant::decodeBlock() gives them.
template <class F>
OPSCOPE_INLINE Octet decodeOctet(const std::byte* row, uint32_t number) {
    constexpr int octets = F::values / 8;
    const MemoryBlock<blockAlignment(F::bytes)> block{{row + size_t{number / octets} * F::bytes}};
    const int octet = number % octets;
    const float scale = F::scale(block, 8 * octet / F::groupValues);
    float offset = -0.0F;
    if constexpr (F::hasOffset) {
        offset = F::offset(block, 8 * octet / F::groupValues);
    }
    const auto quads = quant::octetCodes<F>(block, octet);
    Octet decoded;
    OPSCOPE_UNROLL
    for (int i = 0; i < 8; ++i) {
        uint32_t code = quads[i / 4] >> i % 4 * 8;
        if constexpr (constexpr int step = F::interleave; step > 1) {
            const int span = 8 * octet / (4 * step);
            code = F::codes(block, span * step + i % step) >> (8 * octet + i) / step % 4 * 8;
        }
        // 2^23 + code, without a conversion.
        const float level = block.fromBits(0x4b000000U | (code & 0xff)) - (0x1p23F + F::zero);
        decoded.values[i] = scale * level + offset;
    }
    return decoded;
}

} // namespace opscope::cuda
