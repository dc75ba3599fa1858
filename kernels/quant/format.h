#pragma once

// The vocabulary in which each block format is described once. A value is
//
//     scale(block, group) * (code - zero) + offset(block, group)
//
// and codes(block, quad) gives four unsigned codes, one in each byte of a 32-bit word. These are
// templates over the block reader: ScalarBlock reads one block, and a vector reader has a block in
// each lane, so the same lines decode 1, 8 or 16 blocks at a time.

#include "kernels/quant/half.h"

#include <array>
#include <cstddef>
#include <string_view>

namespace opscope::quant {

using ByteTable = std::array<uint8_t, 16>;

/// What a format need not say. It must give name, ggufNumber, values, bytes, maxCode, codes(),
/// scale() and makeValid(), and may give offset().
struct Format {
    static constexpr int groupValues = 32; ///< 16 or 32 neighbours share a scale and an offset.
    static constexpr int zero = 0;
    static constexpr bool hasOffset = false;
    /// The bytes before the first whole word. Fields do not straddle the words that follow.
    static constexpr int headBytes = 0;
    /// How far apart the four values of a quad are. See valueIndex().
    static constexpr int interleave = 1;
};

/// The codes of two neighbouring quads. A format in which they come from one entry of a codebook
/// gives entry(block, octet), and its codes() takes that entry as a third argument.
template <class F>
OPSCOPE_INLINE auto octetCodes(auto block, int octet) {
    if constexpr (requires { F::entry(block, octet); }) {
        const auto entry = F::entry(block, octet);
        return std::array{F::codes(block, 2 * octet, entry), F::codes(block, 2 * octet + 1, entry)};
    } else {
        return std::array{F::codes(block, 2 * octet), F::codes(block, 2 * octet + 1)};
    }
}

/// The value that byte `byte` of quad `quad` stands for.
constexpr int valueIndex(int interleave, int quad, int byte) {
    return quad / interleave * 4 * interleave + quad % interleave + byte * interleave;
}

constexpr ByteTable codesOf(int zero, const std::array<int, 16>& levels) {
    ByteTable codes{};
    for (size_t i = 0; i < codes.size(); ++i) {
        codes[i] = static_cast<uint8_t>(zero + levels[i]);
    }
    return codes;
}

constexpr uint32_t inEveryByte(uint32_t byte) { return byte * 0x01010101U; }

/// Field `index` of an array of `width`-bit fields that starts at byte `offset`.
OPSCOPE_INLINE auto packed(auto block, int offset, int width, int index) {
    return block.bits(8 * offset + width * index, width);
}

// In a striped array, `run` neighbouring fields take the lowest bits of `run` bytes, the next `run`
// fields take the bits above those, and so on until the bytes are full.
struct Stripes {
    int offset;
    int width;
    int run;

    constexpr int byteOf(int index) const {
        return offset + index / run / (8 / width) * run + index % run;
    }
    constexpr int shiftOf(int index) const { return index / run % (8 / width) * width; }
};

/// Bits [from, from + width) of each byte, moved to bit `to`.
template <class Word>
OPSCOPE_INLINE Word byteFields(Word word, int from, int width, int to = 0) {
    const Word moved = from >= to ? word >> (from - to) : word << (to - from);
    return moved & inEveryByte(((1U << width) - 1) << to);
}

/// Four neighbouring fields of a striped array, each at bit `to` of its byte.
OPSCOPE_INLINE auto stripedQuad(auto block, Stripes stripes, int quad, int to = 0) {
    return byteFields(block.word(stripes.byteOf(4 * quad)), stripes.shiftOf(4 * quad),
                      stripes.width, to);
}

/// A binary16 of one to two times `least`, with its sign and size taken from `random`.
inline uint16_t randomHalf(float least, uint32_t random) {
    return (floatToHalf(least) + (random & 0x3ffU)) ^ (random & 0x8000U);
}

/// Replaces the random bytes at `offset` by a scale that brings a value of `peak` to about 1.
inline void setScale(std::byte* block, int offset, float peak) {
    storeAs(block + offset, randomHalf(0.75F / peak, loadAs<uint16_t>(block + offset)));
}

/// As setScale, followed by a second factor of about `ratio` times the first.
inline void setScales(std::byte* block, int offset, float peak, float ratio) {
    storeAs(block + offset + 2, randomHalf(0.75F / peak * ratio, loadAs<uint16_t>(block + offset)));
    setScale(block, offset, peak);
}

} // namespace opscope::quant
