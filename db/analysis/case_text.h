#pragma once

// Looks into a case in canonical spelling without copying or checking it, for passes over every
// result of a run.

#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace opscope {

inline std::string_view opOfCase(std::string_view caseText) {
    return caseText.substr(0, caseText.find('('));
}

/// Takes the text up to the first comma outside brackets off the front of `list`.
inline std::string_view takeItem(std::string_view& list) {
    size_t end = 0;
    for (int depth = 0; end < list.size() && (depth > 0 || list[end] != ','); ++end) {
        depth += list[end] == '[' ? 1 : list[end] == ']' ? -1 : 0;
    }
    const std::string_view item = list.substr(0, end);
    list.remove_prefix(end < list.size() ? end + 1 : end);
    return item;
}

/// Calls `visit(key, value)` for each parameter.
template <typename Visit>
void forEachParameter(std::string_view caseText, Visit visit) {
    const size_t open = caseText.find('(');
    if (open == std::string_view::npos || !caseText.ends_with(')')) {
        return;
    }
    std::string_view rest = caseText.substr(open + 1, caseText.size() - open - 2);
    while (!rest.empty()) {
        const std::string_view item = takeItem(rest);
        if (const size_t equals = item.find('='); equals != std::string_view::npos) {
            visit(item.substr(0, equals), item.substr(equals + 1));
        }
    }
}

/// Null unless all of `value` is one finite number.
inline std::optional<double> numberInValue(std::string_view value) {
    double number = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (error != std::errc{} || end != value.end() || !std::isfinite(number)) {
        return std::nullopt;
    }
    return number;
}

/// Sorts as people expect, with `n=8` ahead of `n=32`: each run of digits is led by its length.
inline std::string naturalKey(std::string_view text) {
    std::string key;
    key.reserve(text.size() + 24);
    size_t length = 0; // Where the current run's length stands, or 0 outside a run.
    for (const char c : text) {
        if (c < '0' || c > '9') {
            length = 0;
        } else if (length == 0) {
            key += "0\1";
            length = key.size() - 1;
        } else if (key[length] < 127) {
            ++key[length];
        }
        key += c;
    }
    return key;
}

} // namespace opscope
