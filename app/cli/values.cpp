#include "app/cli/values.h"

#include "kernels/cases/error.h"

#include <charconv>
#include <cmath>
#include <fmt/core.h>
#include <map>

namespace opscope {
namespace {

/// A positive number times the unit that follows it.
std::optional<double> quantity(const std::string& text,
                               const std::map<std::string_view, double>& units) {
    double number = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, number);
    const auto unit = units.find(std::string_view(rest, end));
    if (error != std::errc() || unit == units.end() || !std::isfinite(number) || number <= 0) {
        return std::nullopt;
    }
    return number * unit->second;
}

} // namespace

int parseCount(const std::string& option, const std::string& text, int most) {
    const auto count = quantity(text, {{"", 1}});
    if (!count || *count > most || *count != std::floor(*count)) {
        throw InputError(
            fmt::format("{} {}: give a whole number from 1 to {}", option, text, most));
    }
    return static_cast<int>(*count);
}

std::optional<double> parsePercent(const std::string& option, const std::string& text) {
    const auto percent = quantity(text, {{"", 1}, {"%", 1}});
    if (!text.empty() && !percent) {
        throw InputError(fmt::format("{} {}: give a percentage above 0, such as 5", option, text));
    }
    return percent ? std::optional(*percent / 100) : std::nullopt;
}

std::optional<double> parseSeconds(const std::string& option, const std::string& text) {
    const auto seconds =
        quantity(text, {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
    if (!text.empty() && !seconds) {
        throw InputError(fmt::format("{} {}: give a time such as 30s, 5m or 2h", option, text));
    }
    return seconds;
}

bool parseChoice(const std::string& option, const std::string& text, const std::string& first,
                 const std::string& second) {
    if (!text.empty() && text != first && text != second) {
        throw InputError(fmt::format("{} {}: use {} or {}", option, text, first, second));
    }
    return text != second;
}

} // namespace opscope
