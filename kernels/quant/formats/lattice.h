#pragma once

// Formats in which an index picks four or eight values at once from a codebook.

#include "kernels/quant/codebooks.h"
#include "kernels/quant/format.h"

namespace opscope::quant {

// Ranks 0 to 7 give the positive levels, and bit 3 negates them.
OPSCOPE_TABLE ByteTable iq2Codes = codesOf(43, {8, 25, 43, 0, 0, 0, 0, 0, -8, -25, -43});
OPSCOPE_TABLE ByteTable iq3XxsCodes =
    codesOf(62, {4, 12, 20, 28, 36, 44, 52, 62, -4, -12, -20, -28, -36, -44, -52, -62});
OPSCOPE_TABLE ByteTable iq3SCodes =
    codesOf(15, {1, 3, 5, 7, 9, 11, 13, 15, -1, -3, -5, -7, -9, -11, -13, -15});

OPSCOPE_INLINE auto signedCodes(auto block, const ByteTable& levels, auto ranks, auto signs,
                                int first) {
    return block.lookUp(levels, block.setWhere(ranks, 3, signs, first));
}

/// The ranks of one half of an entry of eight values.
OPSCOPE_INLINE auto ranksOf(auto entry, int quad) { return byteFields(entry, quad % 2 * 4, 4); }

/// Gives each byte's seven signs the eighth, which makes the number of negative values even.
OPSCOPE_INLINE auto withParity(auto block, auto sevens) {
    constexpr ByteTable parity{0, 128, 128, 0, 128, 0, 0, 128, 128, 0, 0, 128, 0, 128, 128, 0};
    return sevens | block.lookUp(parity, (sevens ^ sevens >> 4) & inEveryByte(15));
}

/// The 32 signs that a word holds as four fields of seven bits.
OPSCOPE_INLINE auto groupSigns(auto block, auto word) {
    const auto halves = (word & 0x3fffU) | (word << 2 & 0x3fff0000U);
    return withParity(block, (halves & 0x007f007fU) | (halves << 1 & 0x7f007f00U));
}

OPSCOPE_INLINE auto oddFactor(auto block, auto field) {
    return block.fromInteger(field + field + 1U);
}

/// In eighths, the levels are -8, 0 and 8, all moved up by one, or down where `isDown` is 1.
OPSCOPE_INLINE auto iq1Codes(auto entry, auto isDown, int quad) {
    return byteFields(entry, quad % 2 * 4, 2, 3) | ((isDown - 1U) & inEveryByte(2));
}

struct Iq1S : Format {
    static constexpr std::string_view name = "iq1_s";
    static constexpr int ggufNumber = 19, values = 256, bytes = 50;
    static constexpr int headBytes = 2, zero = 9, maxCode = 18;

    OPSCOPE_INLINE static const auto& codebook() { return iq1Codebook; }
    OPSCOPE_INLINE static auto entry(auto block, int octet) {
        const auto high = block.bits(8 * 34 + 16 * (octet / 4) + 3 * (octet % 4), 3);
        return block.gather(codebook().data(), packed(block, 2, 8, octet) | high << 8);
    }
    OPSCOPE_INLINE static auto codes(auto block, int quad, auto entry) {
        return iq1Codes(entry, packed(block, 34, 1, quad / 8 * 16 + 15), quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * 0.125F * oddFactor(block, block.bits(8 * 34 + 16 * group + 12, 3));
    }
    static void makeValid(std::byte* block) { setScale(block, 0, 15); }
};

/// The block's scale is spread over the top nibbles of its last four 16-bit words.
struct Iq1M : Format {
    static constexpr std::string_view name = "iq1_m";
    static constexpr int ggufNumber = 29, values = 256, bytes = 56;
    static constexpr int groupValues = 16, zero = 9, maxCode = 18;

    OPSCOPE_INLINE static const auto& codebook() { return iq1Codebook; }
    OPSCOPE_INLINE static auto entry(auto block, int octet) {
        return block.gather(codebook().data(),
                            packed(block, 0, 8, octet) | block.bits(8 * 32 + 4 * octet, 3) << 8);
    }
    OPSCOPE_INLINE static auto codes(auto block, int quad, auto entry) {
        return iq1Codes(entry, packed(block, 32, 1, quad / 2 * 4 + 3), quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        const auto half = packed(block, 48, 4, 3) | packed(block, 48, 4, 7) << 4 |
                          packed(block, 48, 4, 11) << 8 | packed(block, 48, 4, 15) << 12;
        return block.fromHalf(half) * 0.125F *
               oddFactor(block, block.bits(8 * 48 + group / 4 * 16 + group % 4 * 3, 3));
    }
    static void makeValid(std::byte* block) {
        const auto nibbleAt = [&](int i) -> std::byte& { return block[49 + 2 * i]; };
        uint32_t random = 0;
        for (int i = 0; i < 4; ++i) {
            random |= std::to_integer<uint32_t>(nibbleAt(i) >> 4) << 4 * i;
        }
        const uint32_t half = randomHalf(0.05F, random);
        for (int i = 0; i < 4; ++i) {
            nibbleAt(i) =
                (nibbleAt(i) & std::byte{15}) | static_cast<std::byte>(half >> 4 * i << 4);
        }
    }
};

struct Iq2Xxs : Format {
    static constexpr std::string_view name = "iq2_xxs";
    static constexpr int ggufNumber = 16, values = 256, bytes = 66;
    static constexpr int headBytes = 2, zero = 43, maxCode = 86;

    OPSCOPE_INLINE static const auto& codebook() { return iq2XxsCodebook; }
    OPSCOPE_INLINE static auto entry(auto block, int octet) {
        return block.gather(codebook().data(), packed(block, 2 + octet / 4 * 8, 8, octet % 4));
    }
    OPSCOPE_INLINE static auto codes(auto block, int quad, auto entry) {
        const auto signs = groupSigns(block, block.word(6 + quad / 8 * 8));
        return signedCodes(block, iq2Codes, ranksOf(entry, quad), signs, quad % 8 * 4);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * 0.125F * oddFactor(block, packed(block, 6 + 8 * group, 4, 7));
    }
    static void makeValid(std::byte* block) { setScale(block, 0, 100); }
};

struct Iq2Xs : Format {
    static constexpr std::string_view name = "iq2_xs";
    static constexpr int ggufNumber = 17, values = 256, bytes = 74;
    static constexpr int headBytes = 2, groupValues = 16, zero = 43, maxCode = 86;

    OPSCOPE_INLINE static const auto& codebook() { return iq2XsCodebook; }
    OPSCOPE_INLINE static auto entry(auto block, int octet) {
        return block.gather(codebook().data(), block.bits(16 + 16 * octet, 9));
    }
    OPSCOPE_INLINE static auto codes(auto block, int quad, auto entry) {
        const auto signs = withParity(block, block.word(2 + quad / 4 * 4) >> 9 & 0x007f007fU);
        return signedCodes(block, iq2Codes, ranksOf(entry, quad), signs,
                           quad / 2 % 2 * 16 + quad % 2 * 4);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * 0.125F * oddFactor(block, packed(block, 66, 4, group));
    }
    static void makeValid(std::byte* block) { setScale(block, 0, 100); }
};

struct Iq2S : Format {
    static constexpr std::string_view name = "iq2_s";
    static constexpr int ggufNumber = 22, values = 256, bytes = 82;
    static constexpr int headBytes = 2, groupValues = 16, zero = 43, maxCode = 86;

    OPSCOPE_INLINE static const auto& codebook() { return iq2SCodebook; }
    OPSCOPE_INLINE static auto entry(auto block, int octet) {
        return block.gather(codebook().data(),
                            packed(block, 2, 8, octet) | packed(block, 66, 2, octet) << 8);
    }
    OPSCOPE_INLINE static auto codes(auto block, int quad, auto entry) {
        return signedCodes(block, iq2Codes, ranksOf(entry, quad), block.word(34 + quad / 8 * 4),
                           quad % 8 * 4);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * 0.125F * oddFactor(block, packed(block, 74, 4, group));
    }
    static void makeValid(std::byte* block) { setScale(block, 0, 100); }
};

struct Iq3Xxs : Format {
    static constexpr std::string_view name = "iq3_xxs";
    static constexpr int ggufNumber = 18, values = 256, bytes = 98;
    static constexpr int headBytes = 2, zero = 62, maxCode = 124;

    OPSCOPE_INLINE static const auto& codebook() { return iq3XxsCodebook; }
    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        const auto ranks = block.gather(codebook().data(), packed(block, 2, 8, quad));
        return signedCodes(block, iq3XxsCodes, ranks,
                           groupSigns(block, block.word(66 + quad / 8 * 4)), quad % 8 * 4);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * 0.25F * oddFactor(block, packed(block, 66 + 4 * group, 4, 7));
    }
    static void makeValid(std::byte* block) { setScale(block, 0, 300); }
};

struct Iq3S : Format {
    static constexpr std::string_view name = "iq3_s";
    static constexpr int ggufNumber = 21, values = 256, bytes = 110;
    static constexpr int headBytes = 2, zero = 15, maxCode = 30;

    OPSCOPE_INLINE static const auto& codebook() { return iq3SCodebook; }
    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        const auto index = packed(block, 2, 8, quad) | packed(block, 66, 1, quad) << 8;
        return signedCodes(block, iq3SCodes, block.gather(codebook().data(), index),
                           block.word(74 + quad / 8 * 4), quad % 8 * 4);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * oddFactor(block, packed(block, 106, 4, group));
    }
    static void makeValid(std::byte* block) { setScale(block, 0, 300); }
};

} // namespace opscope::quant
