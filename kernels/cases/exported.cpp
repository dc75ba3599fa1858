#include "kernels/cases/exported.h"

#include "kernels/cases/error.h"
#include "kernels/cases/ops/exported.h"
#include "kernels/cases/syntax.h"
#include "kernels/quant/types.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr int64_t kMaxOpParams = 16;
constexpr int64_t kMaxSources = 10;

/// Reads the words of one row.
class Words {
public:
    explicit Words(std::string_view line) : m_rest(line) {}

    std::string_view word() {
        m_rest = trimmed(m_rest);
        const auto word = m_rest.substr(0, m_rest.find_first_of(" \t"));
        m_rest.remove_prefix(word.size());
        return word;
    }

    int64_t number(int64_t least = 0, int64_t most = INT64_MAX) {
        const auto text = word();
        const auto value = readInteger(text);
        if (!value || *value < least || *value > most) {
            throw InputError(text.empty()
                                 ? "the row is cut short"
                                 : fmt::format("'{}' does not belong there", excerpt(text)));
        }
        return *value;
    }

    Shape four() { return {number(), number(), number(), number()}; }

private:
    std::string_view m_rest;
};

const TypeInfo* typeNumbered(int64_t number) {
    const auto types = allTypes();
    const auto found = std::ranges::find(types, number, &TypeInfo::ggufNumber);
    return found == types.end() ? nullptr : &*found;
}

std::string nameOf(int64_t typeNumber) {
    const auto* type = typeNumbered(typeNumber);
    return type != nullptr ? std::string(type->name) : fmt::format("type{}", typeNumber);
}

std::string readSource(Words& words) {
    const int64_t number = words.number();
    const auto ne = words.four();
    const auto nb = words.four();
    const auto* type = typeNumbered(number);
    const bool isPlain = type != nullptr && isContiguous(*type, ne, nb);
    return nameOf(number) + spellList(ne) + (isPlain ? "" : "nb" + spellList(nb));
}

struct Row {
    int64_t op = 0;
    int64_t firstParam = 0; ///< Says which unary or GLU op it is.
    std::string params;
};

Row readRow(std::string_view line) {
    Words words(line);
    Row row{.op = words.number()};
    const auto type = nameOf(words.number());
    const auto ne = words.four();
    std::string opParams;
    for (int64_t index = 0, count = words.number(0, kMaxOpParams); index < count; ++index) {
        const int64_t value = words.number(INT32_MIN, INT32_MAX);
        row.firstParam = index == 0 ? value : row.firstParam;
        if (value != 0) {
            opParams += fmt::format("{}{}:{}", opParams.empty() ? "" : ",", index, value);
        }
    }
    std::string sources;
    for (int64_t left = words.number(0, kMaxSources); left > 0; --left) {
        sources += readSource(words) + (left > 1 ? "," : "");
    }
    auto name = excerpt(words.word());
    std::ranges::replace_if(
        name, [](char c) { return std::string_view(",=[]{}*").find(c) != std::string_view::npos; },
        '_');
    row.params = fmt::format("name={},type={},ne={},op_params=[{}],sources={}",
                             name == "-" ? "" : name, type, spellList(ne), opParams, sources);
    return row;
}

Case caseOf(const Row& row, const OpNumbering& numbering) {
    const auto named = [](const OpNames& names, int64_t number) {
        return names.contains(number) ? names.at(number) : fmt::format("OP_{}", number);
    };
    auto op = named(numbering.ops, row.op);
    if (op == "UNARY" || op == "GLU") {
        op = named(op == "GLU" ? numbering.gluOps : numbering.unaryOps, row.firstParam);
    }
    return parseCase(fmt::format("{}({})", op, row.params));
}

} // namespace

bool isExportedOps(std::string_view text) {
    text = trimmed(withoutByteOrderMark(text));
    Words words(takeLine(text));
    for (int count = 0; count < 8; ++count) {
        if (!readInteger(words.word())) {
            return false;
        }
    }
    return true;
}

std::vector<Case> readExportedOps(std::string_view text, std::string_view origin,
                                  const OpNumbering& writer) {
    std::vector<Case> cases;
    readLines(text, origin,
              [&](std::string_view line) { cases.push_back(caseOf(readRow(line), writer)); });
    return cases;
}

std::vector<Case> readExportedOpsOfAny(std::string_view text, std::string_view origin,
                                       std::span<const OpNumbering> candidates) {
    std::vector<std::vector<Case>> readings;
    for (const auto& numbering : candidates) {
        auto cases = readExportedOps(text, origin, numbering);
        if (std::ranges::none_of(cases, isMisnamedExport) &&
            std::ranges::count(readings, cases) == 0) {
            readings.push_back(std::move(cases));
        }
    }
    if (readings.size() != 1) {
        throw InputError(fmt::format(
            "{} holds op numbers, and {}; name the build that wrote it with --suite-build", origin,
            candidates.empty() ? "only a ggml build knows what they mean"
            : readings.empty() ? "they are another ggml version's"
                               : "these builds read them differently"));
    }
    return std::move(readings.front());
}

} // namespace opscope
