#pragma once

#include "kernels/vulkan/decoders/expression.h"

#include <map>

namespace opscope::vulkan {

/// Prints values that each chunk of a unit computes in a way of its own. What the chunks do alike
/// is printed once, and only the rest goes into a switch on `chunk`.
class Printer {
public:
    explicit Printer(size_t chunks) : m_cases(chunks), m_words(chunks) {}

    /// Takes an expression for each chunk. The GLSL that it returns is valid after statements().
    std::string valueOf(const std::vector<const Expression*>& byChunk);
    std::string statements() const;

    /// For each chunk, the words of the unit that the statements expect in the array `words`.
    const std::vector<std::vector<int>>& words() const { return m_words; }
    /// What they expect in the array `tables`.
    const std::vector<uint32_t>& tables() const { return m_tables; }

private:
    /// Statements, in which each distinct value is computed once.
    struct Block {
        std::map<std::string, std::string> variables; ///< By their value.
        std::string text;
    };

    std::string valueIn(size_t chunk, const Expression& expression);
    std::string define(Block& block, const Expression& expression,
                       const std::vector<std::string>& operands);
    std::string newName() { return "v" + std::to_string(m_names++); }

    std::vector<Block> m_cases;
    Block m_switched; ///< Declares what the cases assign.
    Block m_common;
    std::vector<std::vector<int>> m_words;
    std::vector<uint32_t> m_tables;
    int m_names = 0;
};

/// A switch on `chunk` with these statements as its cases.
std::string switchOf(const std::vector<std::string>& cases);

} // namespace opscope::vulkan
