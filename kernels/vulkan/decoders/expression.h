#pragma once

// Values that remember how they were computed.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace opscope::vulkan {

struct Expression;
/// Expressions last as long as the thread. There are a few thousand for each format.
using ExpressionPointer = const Expression*;

struct Expression {
    const char* type = "uint";
    /// GLSL in which $0, $1 and $2 stand for the operands, and @ for where `table` starts.
    std::string pattern;
    std::vector<ExpressionPointer> operands;
    std::vector<uint32_t> table;
    std::optional<int> unitWord; ///< Set for a word of the unit, which has no pattern.
    uint32_t possibleBits = ~0U;
    /// Set where the value depends on one codebook entry alone: that entry, and the dependence.
    ExpressionPointer entry = nullptr;
    std::function<uint32_t(uint32_t)> ofEntry;
};

/// Stands for a uint32_t.
struct Word {
    Word(uint32_t constant = 0);
    Word(Expression expression);

    ExpressionPointer node;
};

/// Stands for a float.
struct Real {
    Real(float constant);
    Real(std::string pattern, std::vector<ExpressionPointer> operands);

    ExpressionPointer node;
};

Word operator+(const Word& a, const Word& b);
Word operator-(const Word& a, const Word& b);
Word operator*(const Word& a, const Word& b);
Word operator|(const Word& a, const Word& b);
Word operator^(const Word& a, const Word& b);
Word operator&(const Word& word, uint32_t mask);
Word operator>>(const Word& word, int bits);
Word operator<<(const Word& word, int bits);
Real operator*(const Real& a, const Real& b);
Real operator-(const Real& value);

/// C++ cannot overload `?:`, so these answer as bothWays() tells them to, and only within it.
bool operator<(const Word& word, uint32_t limit);
bool operator==(const Word& word, uint32_t value);
/// Evaluates `compute`, which may make one comparison, for either outcome of that.
Real bothWays(const std::function<Real()>& compute);

} // namespace opscope::vulkan
