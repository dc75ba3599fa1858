#pragma once

#include "kernels/cpu/vector/lanes.h"

namespace opscope::cpu::OPSCOPE_ISA {

/// A block in each lane, read as quant::ScalarBlock reads one. In memory, the one or two bytes that
/// fill no word come first, for all lanes, and then each word of the block as one vector.
template <int BlockBytes, int HeadBytes>
struct VectorBlock {
    static constexpr int words = (BlockBytes - HeadBytes) / 4;
    static constexpr int oddBytes = BlockBytes - 4 * words;
    static constexpr int oddOffset = HeadBytes > 0 ? 0 : 4 * words;
    static constexpr size_t bytes = size_t{BlockBytes} * kLanes;
    static_assert(words >= 4 && oddBytes <= 2 && (HeadBytes == 0 || HeadBytes == oddBytes));

    const std::byte* data;

    /// Interleaves `count` blocks of each row, starting with block `first`.
    [[gnu::noinline]] static void pack(const RowPointers& rows, int64_t first, int64_t count,
                                       std::byte* out) {
        for (int64_t block = first; block < first + count; ++block, out += bytes) {
            const size_t start = block * BlockBytes;
            if constexpr (oddBytes > 0) {
                OPSCOPE_UNROLL
                for (int lane = 0; lane < kLanes; ++lane) {
                    std::memcpy(out + lane * oddBytes, rows[lane] + start + oddOffset, oddBytes);
                }
            }
            for (int next = 0; next < words; next += 4) {
                // The last four overlap those before, rather than reach past the block.
                const int word = next + 4 <= words ? next : words - 4;
                const FourVectors four = loadAcross(rows, start + HeadBytes + 4 * word);
                OPSCOPE_UNROLL
                for (int i = 0; i < 4; ++i) {
                    storeAs(out + placeOf(word + i), four[i]);
                }
            }
        }
    }

    OPSCOPE_INLINE Words word(int offset) const {
        return loadAs<Words>(data + placeOf((offset - HeadBytes) / 4));
    }

    OPSCOPE_INLINE Words bits(int first, int width) const {
        const uint32_t mask = (1U << width) - 1;
        if (isOdd(first / 8)) {
            const Words odd =
                oddBytes == 2 ? widen(loadAs<Halves>(data)) : as<Words>(loadSignedBytes(data));
            return odd >> (first - 8 * oddOffset) & mask;
        }
        return word(first / 8) >> (first - 8 * HeadBytes) % 32 & mask;
    }

    OPSCOPE_INLINE Floats half(int offset) const {
        return isOdd(offset) ? fromHalves(loadAs<Halves>(data)) : fromHalf(bits(8 * offset, 16));
    }

    OPSCOPE_INLINE static Floats fromHalf(Words half) { return fromHalves(narrow(half)); }
    OPSCOPE_INLINE static Floats fromBits(Words word) { return as<Floats>(word); }
    OPSCOPE_INLINE static Floats fromInteger(Words word) { return toFloats(as<Ints>(word)); }
    OPSCOPE_INLINE static Words gather(const uint32_t* table, Words index) {
        return OPSCOPE_ISA::gather(table, index);
    }
    OPSCOPE_INLINE static Words addBytes(Words a, Words b) {
        return as<Words>(settled(as<Bytes>(a)) + as<Bytes>(b));
    }
    OPSCOPE_INLINE static Words isBelow(Words quads, int8_t limit) {
        return as<Words>(as<Vector<int8_t, 4 * kLanes>>(quads) < limit);
    }
    OPSCOPE_INLINE static Words lookUp(const quant::ByteTable& table, Words quads) {
        return OPSCOPE_ISA::lookUp(table, quads);
    }
    OPSCOPE_INLINE static Words setWhere(Words quads, int bit, Words flags, int first) {
        return OPSCOPE_ISA::setWhere(quads, bit, flags, first);
    }

private:
    static constexpr size_t placeOf(int word) { return oddBytes * kLanes + word * sizeof(Words); }
    static constexpr bool isOdd(int offset) {
        // NOLINTNEXTLINE(misc-redundant-expression): rightly never true without odd bytes.
        return offset >= oddOffset && offset < oddOffset + oddBytes;
    }
};

} // namespace opscope::cpu::OPSCOPE_ISA
