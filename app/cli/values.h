#pragma once

// Reads the values of options. Each throws InputError with the option's name.

#include <optional>
#include <string>

namespace opscope {

int parseCount(const std::string& option, const std::string& text, int most);

/// "3" or "3%" gives 0.03; empty text gives nothing.
std::optional<double> parsePercent(const std::string& option, const std::string& text);

/// "90", "90s", "5m" or "2h"; empty text gives nothing.
std::optional<double> parseSeconds(const std::string& option, const std::string& text);

/// True for `first`, which is also the default, and false for `second`.
bool parseChoice(const std::string& option, const std::string& text, const std::string& first,
                 const std::string& second);

} // namespace opscope
