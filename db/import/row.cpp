#include "db/import/row.h"

#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cmath>
#include <fmt/core.h>
#include <re2/re2.h>

namespace opscope {
namespace {

const JsonValue& noValue() {
    static const JsonValue value;
    return value;
}

bool isMissing(std::string_view text) {
    return text.empty() || isAmong(lowerCase(text), "na n/a nan -nan null none -");
}

std::optional<double> readFinite(std::string_view text) {
    const auto value = readReal(text);
    // Adding zero turns -0 into 0.
    return value && std::isfinite(*value) ? std::optional(*value + 0.0) : std::nullopt;
}

std::optional<double> readWithMark(std::string_view text, char decimalMark) {
    std::string plain;
    for (const char c : text) {
        if (c == decimalMark) {
            plain += '.';
        } else if (!contains("., '", {&c, 1})) {
            plain += c;
        }
    }
    return readFinite(plain);
}

/// As spreadsheets write numbers. `127.625.255` is what some make of `127.625255`, so points
/// count as grouping only before a decimal comma.
std::optional<double> readLocalised(const Field& field, std::string_view text) {
    static const RE2 eitherWay(R"(-?[1-9]\d{0,2},\d{3})");
    static const RE2 decimalPoint(R"(-?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?)");
    static const RE2 decimalComma(R"(-?(\d+|[1-9]\d{0,2}([. ']\d{3})+),\d+([eE][-+]?\d+)?)");
    if (RE2::FullMatch(text, eitherWay)) {
        if (!field.hasDecimalComma) {
            field.refuse("clear: save it with a decimal point and no thousands separator");
        }
        return readWithMark(text, ',');
    }
    if (RE2::FullMatch(text, decimalPoint)) {
        return readWithMark(text, '.');
    }
    return RE2::FullMatch(text, decimalComma) ? readWithMark(text, ',') : std::nullopt;
}

} // namespace

std::string columnName(std::string_view title) {
    std::string name;
    for (const char c : lowerCase(title)) {
        if (isLower(c) || isDigit(c)) {
            name += c;
        } else if (!name.empty() && name.back() != '_') {
            name += '_';
        }
    }
    name.resize(name.size() - (name.ends_with('_') ? 1 : 0));
    return name;
}

Columns::Columns(std::span<const std::string_view> titles, char delimiter)
    : m_titles(titles.begin(), titles.end()), m_delimiter(delimiter) {
    static std::atomic<size_t> headers = 0;
    m_serial = ++headers;
    m_names.reserve(titles.size());
    for (const auto title : titles) {
        m_names.push_back(columnName(title));
    }
}

size_t Columns::find(std::string_view name) const {
    const auto found = std::find(m_names.begin(), m_names.end(), name);
    return found == m_names.end() ? absent : static_cast<size_t>(found - m_names.begin());
}

std::optional<double> Field::number() const {
    const auto digits = text.ends_with('%') ? trimmed(text.substr(0, text.size() - 1)) : text;
    auto value = readFinite(digits);
    if (!value && !isMissing(text)) {
        value = readLocalised(*this, digits);
        if (!value) {
            refuse("a number");
        }
    }
    return value;
}

std::optional<int> Field::count() const {
    static const RE2 grouped(R"([1-9]\d{0,2}([,. ']\d{3})+)");
    const bool isGrouped = text.size() > 4 && !isDigit(text[text.size() - 4]) &&
                           !text.ends_with(".000") && RE2::FullMatch(text, grouped);
    const auto value = isGrouped ? readWithMark(text, 0) : number();
    if (value && (*value != std::trunc(*value) || std::abs(*value) > INT_MAX)) {
        refuse("a whole number");
    }
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::optional<bool> Field::flag() const {
    if (!text.empty() && !isDigit(text.front())) {
        const std::string word = lowerCase(text);
        if (isAmong(word, "true yes false no")) {
            return isAmong(word, "true yes");
        }
    }
    const auto value = number();
    if (value && value != 0 && value != 1) {
        refuse("0 or 1");
    }
    return value ? std::optional(value == 1) : std::nullopt;
}

double Field::positive() const {
    // Far outside these, products and quotients of measurements overflow.
    constexpr double least = 1e-30;
    constexpr double most = 1e30;
    const double value = number().value_or(0);
    if (value < least || value > most) {
        refuse("a positive number");
    }
    return value;
}

void Field::refuse(std::string_view expected) const {
    throw BadRow(text.empty()
                     ? fmt::format("{} is missing", excerpt(name))
                     : fmt::format("{} '{}' is not {}", excerpt(name), excerpt(text), expected));
}

const JsonValue& JsonValue::operator[](std::string_view member) const {
    const auto found = std::ranges::find(children, member, &JsonValue::name);
    return found == children.end() ? noValue() : *found;
}

Field Row::at(size_t index) const {
    return {columns.title(index), cells[index], columns.delimiter() == ';'};
}

Field Row::operator[](std::string_view name) const {
    const size_t index = columns.find(name);
    return index == Columns::absent ? Field{name} : at(index);
}

const JsonValue& Row::nested(std::string_view name) const {
    return object == nullptr ? noValue() : (*object)[name];
}

Row ObjectRows::rowOf(const JsonValue& object) {
    const auto& members = object.children;
    m_cells.clear();
    bool isSameHeader = members.size() == m_columns.size();
    for (const JsonValue& member : members) {
        isSameHeader = isSameHeader && member.name == m_columns.title(m_cells.size());
        m_cells.push_back(member.name);
    }
    if (!isSameHeader) {
        m_columns = Columns(m_cells);
    }
    std::ranges::transform(members, m_cells.begin(),
                           [](const JsonValue& member) { return trimmed(member.text); });
    return {m_columns, m_cells, &object};
}

} // namespace opscope
