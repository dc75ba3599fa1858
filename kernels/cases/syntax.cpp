#include "kernels/cases/syntax.h"

#include "kernels/cases/error.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr size_t kMaxCaseLength = 4096;
constexpr size_t kExcerptLength = 200;

bool isBlank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
bool isControl(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

bool isName(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               c == '_';
    });
}

[[noreturn]] void refuse(std::string_view text, std::string_view reason) {
    throw InputError(fmt::format("malformed case '{}': {}; write it like "
                                 "MUL_MAT(type_a=q4_K,type_b=f32,m=4096,n=1,k=4096)",
                                 excerpt(text), reason));
}

/// Lists do not nest, so a value is sound when its brackets alternate.
bool isValue(std::string_view value) {
    bool isOpen = false;
    for (const char c : value) {
        if (c == '[' || c == ']') {
            if (isOpen == (c == '[')) {
                return false;
            }
            isOpen = !isOpen;
        } else if (isControl(c) || c == '=') {
            return false;
        }
    }
    return !isOpen;
}

void addItem(Case& result, std::string_view item, std::string_view text) {
    const size_t equals = item.find('=');
    const bool isBare = equals == std::string_view::npos;
    // The `sources` of an exported op is a row of `f32[..]` with no brackets around it.
    if (isBare && item.ends_with(']') && isValue(item) && !result.params.empty() &&
        result.params.back().first == "sources") {
        result.params.back().second.append(",").append(item);
        return;
    }
    const auto key = trimmed(item.substr(0, equals));
    const auto value = isBare ? std::string_view() : trimmed(item.substr(equals + 1));
    if (!isName(key) || !isValue(value)) {
        refuse(text, fmt::format("'{}' is not key=value", excerpt(item)));
    }
    if (result.find(key) != nullptr) {
        refuse(text, fmt::format("it gives {} twice", key));
    }
    result.params.emplace_back(key, value);
}

template <typename Number>
std::optional<Number> readNumber(std::string_view text) {
    Number value{};
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && stop == text.end() ? std::optional(value) : std::nullopt;
}

std::string_view takeUpTo(std::string_view& text, size_t end) {
    const auto taken = text.substr(0, end);
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

/// A name in an exported case may hold a '#', so a comment starts a line or follows its case.
std::string_view withoutComment(std::string_view line) {
    for (size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
        if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t' || line[at - 1] == ')') {
            return line.substr(0, at);
        }
    }
    return line;
}

} // namespace

Case splitCase(std::string_view text) {
    text = trimmed(text);
    if (text.size() > kMaxCaseLength) {
        refuse(text, fmt::format("it is longer than {} characters", kMaxCaseLength));
    }
    const size_t open = text.find('(');
    Case result{.op = std::string(trimmed(text.substr(0, open)))};
    if (!isName(result.op)) {
        refuse(text, "it does not start with an op's name and '('");
    }
    if (open == std::string_view::npos) {
        return result;
    }
    if (!text.ends_with(')')) {
        refuse(text, "it does not end with ')'");
    }
    auto items = trimmed(text.substr(open + 1, text.size() - open - 2));
    result.params.reserve(std::ranges::count(items, '=') + 1);
    while (!items.empty()) {
        addItem(result, takeItem(items), text);
    }
    return result;
}

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && isBlank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && isBlank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string_view takeItem(std::string_view& text) {
    size_t end = 0;
    for (bool isInList = false; end < text.size() && (isInList || text[end] != ','); ++end) {
        isInList = text[end] == '[' || (isInList && text[end] != ']');
    }
    return trimmed(takeUpTo(text, end));
}

std::string_view takeLine(std::string_view& text) { return takeUpTo(text, text.find('\n')); }

std::string_view withoutByteOrderMark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

void readLines(std::string_view text, std::string_view origin,
               const std::function<void(std::string_view)>& read) {
    text = withoutByteOrderMark(text);
    for (size_t number = 1; !text.empty(); ++number) {
        const auto line = trimmed(withoutComment(takeLine(text)));
        try {
            if (!line.empty()) {
                read(line);
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}:{}: {}", origin, number, error.what()));
        }
    }
}

std::optional<int64_t> readInteger(std::string_view text) { return readNumber<int64_t>(text); }

std::optional<double> readReal(std::string_view text) {
    const auto value = readNumber<double>(text);
    return value && std::isnan(*value) ? std::nullopt : value;
}

std::optional<std::vector<int64_t>> readList(std::string_view text) {
    if (text.starts_with('[') && text.ends_with(']')) {
        text = text.substr(1, text.size() - 2);
    }
    std::vector<int64_t> values;
    values.reserve(4);
    while (!text.empty()) {
        const auto value = readInteger(takeItem(text));
        if (!value) {
            return std::nullopt;
        }
        values.push_back(*value);
    }
    return values;
}

std::string spellReal(double value) {
    auto fixed = fmt::format("{:.6f}", value);
    return readReal(fixed) == value ? fixed : fmt::format("{}", value);
}

std::string spellList(std::span<const int64_t> values) {
    std::string text = "[";
    for (const int64_t value : values) {
        if (text.size() > 1) {
            text += ',';
        }
        text += std::to_string(value);
    }
    return text + ']';
}

std::string excerpt(std::string_view text) {
    std::string result(text.substr(0, kExcerptLength));
    std::ranges::replace_if(result, [](char c) { return c < ' ' || c > '~'; }, '?');
    return text.size() > kExcerptLength ? result + "..." : result;
}

} // namespace opscope
