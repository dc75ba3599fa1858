#pragma once

#include "kernels/quant/format.h"
#include "kernels/vulkan/decoders/expression.h"

namespace opscope::vulkan {

/// A block reader, with the members of quant::ScalarBlock, that gives expressions.
struct SymbolicBlock {
    int start = 0; ///< The block's first byte among the words of its unit.

    Word word(int offset) const { return bits(8 * offset, 32); }
    Word bits(int first, int width) const;
    Real half(int offset) const { return fromHalf(bits(8 * offset, 16)); }

    static Real fromHalf(const Word& half) { return {"unpackHalf2x16($0).x", {half.node}}; }
    static Real fromBits(const Word& word) { return {"uintBitsToFloat($0)", {word.node}}; }
    static Real fromInteger(const Word& word) { return {"float(int($0))", {word.node}}; }

    static Word gather(const uint32_t* table, const Word& index);
    static Word addBytes(const Word& a, const Word& b);
    static Word isBelow(const Word& quad, int8_t limit);
    static Word lookUp(const quant::ByteTable& table, const Word& quad);
    static Word setWhere(const Word& quad, int bit, const Word& flags, int first);
};

} // namespace opscope::vulkan
