#pragma once

// Formats with evenly spaced levels and a small integer factor for each group of a block.

#include "kernels/quant/format.h"

namespace opscope::quant {

struct Q2TypeK : Format {
    static constexpr std::string_view name = "q2_K";
    static constexpr int ggufNumber = 10, values = 256, bytes = 84;
    static constexpr int groupValues = 16, maxCode = 3;
    static constexpr bool hasOffset = true;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {16, 2, 32}, quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(80) * block.fromInteger(packed(block, 0, 4, 2 * group));
    }
    OPSCOPE_INLINE static auto offset(auto block, int group) {
        return -block.half(82) * block.fromInteger(packed(block, 0, 4, 2 * group + 1));
    }
    static void makeValid(std::byte* block) { setScales(block, 80, 32, 1.5F); }
};

struct Q3TypeK : Format {
    static constexpr std::string_view name = "q3_K";
    static constexpr int ggufNumber = 11, values = 256, bytes = 110;
    static constexpr int groupValues = 16, zero = 4, maxCode = 7;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {32, 2, 32}, quad) | stripedQuad(block, {0, 1, 32}, quad, 2);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        const auto four = stripedQuad(block, {96, 4, 8}, group / 4) |
                          stripedQuad(block, {104, 2, 4}, group / 4, 4);
        return block.half(108) * block.fromInteger((four >> group % 4 * 8 & 0xffU) - 32U);
    }
    static void makeValid(std::byte* block) { setScale(block, 108, 96); }
};

/// The twelve bytes in which q4_K and q5_K keep a 6-bit scale (0) and minimum (1) for each group.
OPSCOPE_INLINE auto sixBitFactor(auto block, int which, int group) {
    const auto own = block.word(4 + 4 * which);
    const auto four = group < 4
                          ? byteFields(own, 0, 6)
                          : byteFields(block.word(12), 4 * which, 4) | byteFields(own, 6, 2, 4);
    return block.fromInteger(four >> group % 4 * 8 & 0xffU);
}

struct Q4TypeK : Format {
    static constexpr std::string_view name = "q4_K";
    static constexpr int ggufNumber = 12, values = 256, bytes = 144;
    static constexpr int maxCode = 15;
    static constexpr bool hasOffset = true;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {16, 4, 32}, quad);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * sixBitFactor(block, 0, group);
    }
    OPSCOPE_INLINE static auto offset(auto block, int group) {
        return -block.half(2) * sixBitFactor(block, 1, group);
    }
    static void makeValid(std::byte* block) { setScales(block, 0, 640, 7.5F); }
};

struct Q5TypeK : Format {
    static constexpr std::string_view name = "q5_K";
    static constexpr int ggufNumber = 13, values = 256, bytes = 176;
    static constexpr int maxCode = 31;
    static constexpr bool hasOffset = true;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {48, 4, 32}, quad) | stripedQuad(block, {16, 1, 32}, quad, 4);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(0) * sixBitFactor(block, 0, group);
    }
    OPSCOPE_INLINE static auto offset(auto block, int group) {
        return -block.half(2) * sixBitFactor(block, 1, group);
    }
    static void makeValid(std::byte* block) { setScales(block, 0, 1280, 15.5F); }
};

struct Q6TypeK : Format {
    static constexpr std::string_view name = "q6_K";
    static constexpr int ggufNumber = 14, values = 256, bytes = 210;
    static constexpr int groupValues = 16, zero = 32, maxCode = 63;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return stripedQuad(block, {0, 4, 64}, quad) | stripedQuad(block, {128, 2, 32}, quad, 4);
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        return block.half(208) * block.fromInteger((packed(block, 192, 8, group) ^ 128U) - 128U);
    }
    static void makeValid(std::byte* block) { setScale(block, 208, 3072); }
};

} // namespace opscope::quant
