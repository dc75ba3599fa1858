#pragma once

// The words that people put between results.

#include <optional>
#include <string>
#include <string_view>

namespace opscope {

/// The fact among a run's observations that holds its side, if its text named one.
constexpr const char* sideFact = "side";
constexpr std::string_view sideBefore = "before";
constexpr std::string_view sideAfter = "after";

/// The side that a name gives in so many words; empty if neither.
std::string_view sideStatedBy(std::string_view name);

/// The side that a name such as `master` or `this PR` stands for; empty if neither.
std::string_view sideNamedBy(std::string_view name);

/// The text of a line that titles the results below it.
std::optional<std::string> headingIn(std::string_view line);

} // namespace opscope
