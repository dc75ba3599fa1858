#pragma once

// Formats with one scale a block and evenly spaced levels.

#include "kernels/quant/format.h"

namespace opscope::quant {

struct Q1Type0 : Format {
    static constexpr std::string_view name = "q1_0";
    static constexpr int ggufNumber = 41, values = 128, bytes = 18;
    static constexpr int headBytes = 2, zero = 1, maxCode = 2, interleave = 8;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return byteFields(block.word(2 + quad / 8 * 4), quad % 8, 1, 1);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    static void makeValid(std::byte* block) { setScale(block, 0, 1); }
};

struct Q2Type0 : Format {
    static constexpr std::string_view name = "q2_0";
    static constexpr int ggufNumber = 42, values = 64, bytes = 18;
    static constexpr int headBytes = 2, zero = 1, maxCode = 3, interleave = 4;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return byteFields(block.word(2 + quad / 4 * 4), quad % 4 * 2, 2);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    static void makeValid(std::byte* block) { setScale(block, 0, 2); }
};

struct Q4Type0 : Format {
    static constexpr std::string_view name = "q4_0";
    static constexpr int ggufNumber = 2, values = 32, bytes = 18;
    static constexpr int headBytes = 2, zero = 8, maxCode = 15;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {2, 4, 16}, quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    static void makeValid(std::byte* block) { setScale(block, 0, 8); }
};

struct Q4Type1 : Format {
    static constexpr std::string_view name = "q4_1";
    static constexpr int ggufNumber = 3, values = 32, bytes = 20;
    static constexpr int maxCode = 15;
    static constexpr bool hasOffset = true;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {4, 4, 16}, quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    OPSCOPE_INLINE static auto offset(auto block, int /*group*/) { return block.half(2); }
    static void makeValid(std::byte* block) { setScales(block, 0, 8, -7.5F); }
};

struct Q5Type0 : Format {
    static constexpr std::string_view name = "q5_0";
    static constexpr int ggufNumber = 6, values = 32, bytes = 22;
    static constexpr int headBytes = 2, zero = 16, maxCode = 31;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return block.setWhere(stripedQuad(block, {6, 4, 16}, quad), 4, block.word(2), 4 * quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    static void makeValid(std::byte* block) { setScale(block, 0, 16); }
};

struct Q5Type1 : Format {
    static constexpr std::string_view name = "q5_1";
    static constexpr int ggufNumber = 7, values = 32, bytes = 24;
    static constexpr int maxCode = 31;
    static constexpr bool hasOffset = true;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return block.setWhere(stripedQuad(block, {8, 4, 16}, quad), 4, block.word(4), 4 * quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    OPSCOPE_INLINE static auto offset(auto block, int /*group*/) { return block.half(2); }
    static void makeValid(std::byte* block) { setScales(block, 0, 16, -15.5F); }
};

struct Q8Type0 : Format {
    static constexpr std::string_view name = "q8_0";
    static constexpr int ggufNumber = 8, values = 32, bytes = 34;
    static constexpr int headBytes = 2, zero = 128, maxCode = 255;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return block.word(2 + 4 * quad) ^ inEveryByte(0x80);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    static void makeValid(std::byte* block) {
        setScale(block, 0, 127);
        // No quantiser writes -128, and kernels that negate their operands rely on that.
        for (int i = 2; i < bytes; ++i) {
            block[i] = block[i] == std::byte{0x80} ? std::byte{0} : block[i];
        }
    }
};

/// Each byte is a fraction whose leading base-3 digits are the codes.
struct Tq1Type0 : Format {
    static constexpr std::string_view name = "tq1_0";
    static constexpr int ggufNumber = 34, values = 256, bytes = 54;
    static constexpr int zero = 1, maxCode = 2;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        const int first = quad < 40 ? quad % 8 : (quad < 60 ? 8 + quad % 4 : 12);
        const int digit = quad < 40 ? quad / 8 : (quad < 60 ? (quad - 40) / 4 : quad - 60);
        // Tripling drops a digit. The bytes are kept 128 too low, to be compared as signed.
        auto rest = block.word(4 * first) ^ inEveryByte(0x80);
        OPSCOPE_UNROLL
        for (int dropped = 0; dropped < 4; ++dropped) {
            rest = dropped < digit ? block.addBytes(rest, block.addBytes(rest, rest)) : rest;
        }
        const auto fromTop =
            block.addBytes(block.isBelow(rest, 86 - 128), block.isBelow(rest, 171 - 128));
        return block.addBytes(fromTop, decltype(rest){} + inEveryByte(2));
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(52); }
    static void makeValid(std::byte* block) { setScale(block, 52, 1); }
};

struct Tq2Type0 : Format {
    static constexpr std::string_view name = "tq2_0";
    static constexpr int ggufNumber = 35, values = 256, bytes = 66;
    static constexpr int zero = 1, maxCode = 3;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {0, 2, 32}, quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(64); }
    static void makeValid(std::byte* block) { setScale(block, 64, 2); }
};

} // namespace opscope::quant
