#pragma once

// The grammar of cases and their values, with no knowledge of any op.

#include "kernels/cases/case.h"

#include <functional>
#include <span>

namespace opscope {

/// Splits `OP(key=value,...)` and changes no spelling. Throws InputError on bad syntax.
Case splitCase(std::string_view text);

std::string_view trimmed(std::string_view text);

/// Removes the text up to the first comma outside square brackets, and that comma, and returns it.
std::string_view takeItem(std::string_view& text);

/// Removes the first line and its line end, and returns it.
std::string_view takeLine(std::string_view& text);

std::string_view withoutByteOrderMark(std::string_view text);

/// Passes on each line that has more than blanks and a comment. An InputError gains `origin:line:`.
void readLines(std::string_view text, std::string_view origin,
               const std::function<void(std::string_view)>& read);

std::optional<int64_t> readInteger(std::string_view text);
std::optional<double> readReal(std::string_view text);
/// `[1,2,3]`. A lone number is a list of one.
std::optional<std::vector<int64_t>> readList(std::string_view text);

/// Six decimals, as test-backend-ops prints them, unless that would change the value.
std::string spellReal(double value);
std::string spellList(std::span<const int64_t> values);

/// The start of a user's text, on one line and without control characters, for a message.
std::string excerpt(std::string_view text);

} // namespace opscope
