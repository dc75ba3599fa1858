#include "kernels/vulkan/decoders/printer.h"

#include <algorithm>
#include <span>

namespace opscope::vulkan {
namespace {

/// Where `part` starts in `whole`, to which it is added if need be.
template <class T>
size_t placeAdding(std::vector<T>& whole, std::span<const T> part) {
    const size_t place = std::ranges::search(whole, part).begin() - whole.begin();
    if (place == whole.size()) {
        whole.insert(whole.end(), part.begin(), part.end());
    }
    return place;
}

} // namespace

std::string Printer::valueOf(const std::vector<const Expression*>& byChunk) {
    const Expression& first = *byChunk.front();
    const bool isCommon = std::ranges::all_of(byChunk, [&](const Expression* each) {
        return !each->unitWord && each->pattern == first.pattern && each->table == first.table;
    });
    std::vector<std::string> values;
    if (isCommon) {
        for (size_t i = 0; i < first.operands.size(); ++i) {
            std::vector<const Expression*> operands(byChunk.size());
            std::ranges::transform(byChunk, operands.begin(),
                                   [i](auto* each) { return each->operands[i]; });
            values.push_back(valueOf(operands));
        }
        return define(m_common, first, values);
    }
    std::string all;
    for (size_t chunk = 0; chunk < byChunk.size(); ++chunk) {
        all += values.emplace_back(valueIn(chunk, *byChunk[chunk])) + " ";
    }
    if (!m_switched.variables.contains(all)) {
        const std::string& name = m_switched.variables[all] = newName();
        m_switched.text += "    " + std::string(first.type) + " " + name + ";\n";
        for (size_t chunk = 0; chunk < byChunk.size(); ++chunk) {
            m_cases[chunk].text += "    " + name + " = " + values[chunk] + ";\n";
        }
    }
    return m_switched.variables[all];
}

std::string Printer::valueIn(size_t chunk, const Expression& expression) {
    if (expression.unitWord) {
        return "words[" + std::to_string(placeAdding(m_words[chunk], {&*expression.unitWord, 1})) +
               "]";
    }
    std::vector<std::string> operands;
    operands.reserve(expression.operands.size());
    for (const Expression* operand : expression.operands) {
        operands.push_back(valueIn(chunk, *operand));
    }
    return define(m_cases[chunk], expression, operands);
}

std::string Printer::define(Block& block, const Expression& expression,
                            const std::vector<std::string>& operands) {
    if (operands.empty()) {
        return expression.pattern;
    }
    std::string value;
    for (auto c = expression.pattern.begin(); c != expression.pattern.end(); ++c) {
        if (*c == '$') {
            value += operands.at(*++c - '0');
        } else if (*c == '@') {
            value += std::to_string(placeAdding(m_tables, {expression.table})) + "u";
        } else {
            value += *c;
        }
    }
    if (!block.variables.contains(value)) {
        const std::string& name = block.variables[value] = newName();
        block.text += "    " + std::string(expression.type) + " " + name + " = " + value + ";\n";
    }
    return block.variables[value];
}

std::string Printer::statements() const {
    std::vector<std::string> cases(m_cases.size());
    std::ranges::transform(m_cases, cases.begin(), &Block::text);
    return m_switched.text + switchOf(cases) + m_common.text;
}

std::string switchOf(const std::vector<std::string>& cases) {
    std::string text = "    switch (chunk) {\n";
    for (size_t i = 0; i < cases.size(); ++i) {
        text += (i + 1 < cases.size() ? "    case " + std::to_string(i) + "u" : "    default") +
                ": {\n" + cases[i] + "    break; }\n";
    }
    return text + "    }\n";
}

} // namespace opscope::vulkan
