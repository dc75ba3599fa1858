#pragma once

// Formats whose 4-bit fields pick one of sixteen uneven levels.

#include "kernels/quant/format.h"

namespace opscope::quant {

OPSCOPE_TABLE ByteTable iq4Codes =
    codesOf(127, {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113});
/// Twice the values of the 4-bit float E2M1.
OPSCOPE_TABLE ByteTable e2m1Codes =
    codesOf(12, {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12});

struct Iq4Nl : Format {
    static constexpr std::string_view name = "iq4_nl";
    static constexpr int ggufNumber = 20, values = 32, bytes = 18;
    static constexpr int headBytes = 2, zero = 127, maxCode = 240;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return block.lookUp(iq4Codes, stripedQuad(block, {2, 4, 16}, quad));
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) { return block.half(0); }
    static void makeValid(std::byte* block) { setScale(block, 0, 127); }
};

struct Iq4Xs : Format {
    static constexpr std::string_view name = "iq4_xs";
    static constexpr int ggufNumber = 23, values = 256, bytes = 136;
    static constexpr int zero = 127, maxCode = 240;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return block.lookUp(iq4Codes, stripedQuad(block, {8, 4, 16}, quad));
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        const auto factor = packed(block, 4, 4, group) | packed(block, 2, 2, group) << 4;
        return block.half(0) * block.fromInteger(factor - 32U);
    }
    static void makeValid(std::byte* block) { setScale(block, 0, 3072); }
};

struct Mxfp4 : Format {
    static constexpr std::string_view name = "mxfp4";
    static constexpr int ggufNumber = 39, values = 32, bytes = 17;
    static constexpr int headBytes = 1, zero = 12, maxCode = 24;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return block.lookUp(e2m1Codes, stripedQuad(block, {1, 4, 16}, quad));
    }
    OPSCOPE_INLINE static auto scale(auto block, int /*group*/) {
        // Two to the power of (exponent - 128), which is subnormal for the first two.
        const auto exponent = packed(block, 0, 8, 0);
        return block.fromBits(exponent < 2U ? (exponent + 1U) << 21 : (exponent - 1U) << 23);
    }
    static void makeValid(std::byte* block) {
        block[0] = std::byte{124} | (block[0] & std::byte{1});
    }
};

struct Nvfp4 : Format {
    static constexpr std::string_view name = "nvfp4";
    static constexpr int ggufNumber = 40, values = 64, bytes = 36;
    static constexpr int groupValues = 16, zero = 12, maxCode = 24;

    OPSCOPE_INLINE static auto codes(auto block, int quad) {
        return block.lookUp(e2m1Codes, stripedQuad(block, {4, 4, 8}, quad));
    }
    OPSCOPE_INLINE static auto scale(auto block, int group) {
        // An unsigned E4M3 is a binary16 with its bits moved up and another bias. 127 means zero.
        const auto byte = packed(block, 0, 8, group);
        return block.fromHalf(byte == 127U ? byte ^ 127U : (byte & 127U) << 7) * 128.0F;
    }
    static void makeValid(std::byte* block) {
        storeAs(block, (loadAs<uint32_t>(block) & inEveryByte(7)) | inEveryByte(32));
    }
};

} // namespace opscope::quant
