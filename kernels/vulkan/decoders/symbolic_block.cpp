#include "kernels/vulkan/decoders/symbolic_block.h"

#include "kernels/quant/scalar_block.h"

namespace opscope::vulkan {
namespace {

using quant::inEveryByte;

/// What setWhere() gives for bit 3. $1 has a 1 in the bytes that are to be set.
constexpr const char* withBitThree = "$0 | $1 << 3";

/// GLSL cannot shuffle bytes, so a look-up is four reads of shared memory. Where it is applied to
/// ranks from a codebook, with bit 3 for the sign, the levels go into the codebook instead and the
/// signs are applied by arithmetic.
std::optional<Word> foldedIntoCodebook(const quant::ByteTable& levels, const Expression& quad) {
    if (quad.pattern != withBitThree || !quad.operands[0]->ofEntry) {
        return std::nullopt;
    }
    const Expression& ranks = *quad.operands[0];
    const uint32_t twiceZero = levels[0] + levels[8];
    for (size_t rank = 0; rank < 8; ++rank) {
        if (levels[rank] + levels[rank + 8] != twiceZero || twiceZero > 255) {
            return std::nullopt;
        }
    }
    const Expression& entry = ranks.entry ? *ranks.entry : ranks;
    Expression positive{.pattern = entry.pattern, .operands = entry.operands, .table = entry.table};
    for (uint32_t& word : positive.table) {
        word = quant::ScalarBlock::lookUp(levels, ranks.ofEntry(word));
    }
    // 255 - code - (255 - twiceZero) never borrows from the next byte.
    const Word isNegative = *quad.operands[1];
    return (Word(std::move(positive)) ^ isNegative * 255U) - isNegative * (255U - twiceZero);
}

/// Each byte of $0 times the constant $1, with no carry between them.
constexpr const char* bytesTimes =
    "($0 & 0x00ff00ffu) * $1 & 0x00ff00ffu | ($0 & 0xff00ff00u) * $1 & 0xff00ff00u";

std::pair<ExpressionPointer, uint32_t> asMultiple(const Word& word) {
    const Expression& node = *word.node;
    return node.pattern == bytesTimes ? std::pair(node.operands[0], node.operands[1]->possibleBits)
                                      : std::pair(word.node, 1U);
}

} // namespace

Word SymbolicBlock::bits(int first, int width) const {
    const int bit = 8 * start + first;
    Word field = Word(Expression{.unitWord = bit / 32}) >> bit % 32;
    if (bit % 32 + width > 32) {
        field = field | Word(Expression{.unitWord = bit / 32 + 1}) << (32 - bit % 32);
    }
    return width == 32 ? field : field & ((1U << width) - 1);
}

Word SymbolicBlock::gather(const uint32_t* table, const Word& index) {
    return Expression{.pattern = "tables[@ + $0]",
                      .operands = {index.node},
                      .table = std::vector(table, table + index.node->possibleBits + 1),
                      .ofEntry = std::identity()};
}

Word SymbolicBlock::addBytes(const Word& a, const Word& b) {
    // A word that is added to itself again and again becomes one multiplication.
    const auto [base, factor] = asMultiple(a);
    if (const auto [otherBase, otherFactor] = asMultiple(b); base == otherBase) {
        return Expression{.pattern = bytesTimes,
                          .operands = {base, Word((factor + otherFactor) % 256).node}};
    }
    return ((a & inEveryByte(0x7f)) + (b & inEveryByte(0x7f))) ^ ((a ^ b) & inEveryByte(0x80));
}

Word SymbolicBlock::isBelow(const Word& quad, int8_t limit) {
    // Bit 7 of this sum says that the low seven bits reach those of the limit.
    const Word reaches = (quad & inEveryByte(0x7f)) + inEveryByte(128 - (limit & 0x7f));
    const char* pattern = limit < 0 ? "$0 & ~$1" : "$0 | ~$1";
    const Word below = Expression{.pattern = pattern, .operands = {quad.node, reaches.node}};
    return (below >> 7 & inEveryByte(1)) * 255U;
}

Word SymbolicBlock::lookUp(const quant::ByteTable& table, const Word& quad) {
    return foldedIntoCodebook(table, *quad.node)
        .value_or(Expression{.pattern = "lookUp(@, $0)",
                             .operands = {quad.node},
                             .table = std::vector<uint32_t>(table.begin(), table.end())});
}

Word SymbolicBlock::setWhere(const Word& quad, int bit, const Word& flags, int first) {
    const Word ones = (flags >> first & 15) * 0x00204081U & inEveryByte(1);
    return Expression{.pattern = "$0 | $1 << " + std::to_string(bit),
                      .operands = {quad.node, ones.node}};
}

} // namespace opscope::vulkan
