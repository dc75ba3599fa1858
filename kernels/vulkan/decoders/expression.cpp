#include "kernels/vulkan/decoders/expression.h"

#include <deque>
#include <stdexcept>

namespace opscope::vulkan {
namespace {

ExpressionPointer keep(Expression expression) {
    thread_local std::deque<Expression> all;
    return &all.emplace_back(std::move(expression));
}

struct Branch {
    bool isTaken = true;
    ExpressionPointer condition = nullptr;
};
thread_local Branch* branch = nullptr;

bool decide(const char* pattern, const Word& a, const Word& b) {
    if (branch == nullptr || branch->condition) {
        throw std::logic_error("only a scale or an offset may compare, and only once");
    }
    branch->condition =
        keep(Expression{.type = "bool", .pattern = pattern, .operands = {a.node, b.node}});
    return branch->isTaken;
}

Expression binary(const char* pattern, const Word& a, const Word& b) {
    return {.pattern = pattern, .operands = {a.node, b.node}};
}

/// A shift or a mask, which `apply` does to a number.
Word bitwise(std::string pattern, const Word& word,
             const std::function<uint32_t(uint32_t)>& apply) {
    Expression result{.pattern = std::move(pattern),
                      .operands = {word.node},
                      .possibleBits = apply(word.node->possibleBits)};
    if (word.node->ofEntry) {
        result.entry = word.node->entry ? word.node->entry : word.node;
        result.ofEntry = [apply, inner = word.node->ofEntry](uint32_t entry) {
            return apply(inner(entry));
        };
    }
    return result;
}

} // namespace

Word::Word(uint32_t constant)
    : Word(Expression{.pattern = std::to_string(constant) + "u", .possibleBits = constant}) {}

Word::Word(Expression expression) : node(keep(std::move(expression))) {}

Real::Real(float constant)
    : Real("uintBitsToFloat($0)", {Word(__builtin_bit_cast(uint32_t, constant)).node}) {}

Real::Real(std::string pattern, std::vector<ExpressionPointer> operands)
    : node(keep(Expression{
          .type = "float", .pattern = std::move(pattern), .operands = std::move(operands)})) {}

Word operator+(const Word& a, const Word& b) { return binary("$0 + $1", a, b); }
Word operator-(const Word& a, const Word& b) { return binary("$0 - $1", a, b); }
Word operator*(const Word& a, const Word& b) { return binary("$0 * $1", a, b); }
Word operator^(const Word& a, const Word& b) { return binary("$0 ^ $1", a, b); }

Word operator|(const Word& a, const Word& b) {
    Expression result = binary("$0 | $1", a, b);
    result.possibleBits = a.node->possibleBits | b.node->possibleBits;
    return result;
}

Word operator&(const Word& word, uint32_t mask) {
    return bitwise("$0 & " + Word(mask).node->pattern, word, [=](uint32_t x) { return x & mask; });
}

Word operator>>(const Word& word, int bits) {
    const auto apply = [=](uint32_t x) { return x >> bits; };
    return bits == 0 ? word : bitwise("$0 >> " + std::to_string(bits), word, apply);
}

Word operator<<(const Word& word, int bits) {
    const auto apply = [=](uint32_t x) { return x << bits; };
    return bits == 0 ? word : bitwise("$0 << " + std::to_string(bits), word, apply);
}

Real operator*(const Real& a, const Real& b) { return {"$0 * $1", {a.node, b.node}}; }
Real operator-(const Real& value) { return {"-$0", {value.node}}; }

bool operator<(const Word& word, uint32_t limit) { return decide("$0 < $1", word, limit); }
bool operator==(const Word& word, uint32_t value) { return decide("$0 == $1", word, value); }

Real bothWays(const std::function<Real()>& compute) {
    const auto follow = [&](Branch& way) {
        branch = &way;
        Real value = compute();
        branch = nullptr;
        return value;
    };
    Branch taken{true};
    Branch notTaken{false};
    const Real first = follow(taken);
    return taken.condition
               ? Real("$0 ? $1 : $2", {taken.condition, first.node, follow(notTaken).node})
               : first;
}

} // namespace opscope::vulkan
