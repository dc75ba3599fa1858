#pragma once

#include <string>
#include <string_view>

namespace opscope {

/// The line without colour codes, control characters and typographic spaces and dashes. It is
/// either `line` itself or kept in `scratch`.
std::string_view cleanLine(std::string_view line, std::string& scratch);

inline bool isDigit(char c) { return c >= '0' && c <= '9'; }
inline bool isUpper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool isLower(char c) { return c >= 'a' && c <= 'z'; }
inline bool isNameCharacter(char c) { return isDigit(c) || isUpper(c) || isLower(c) || c == '_'; }
inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool hasDigit(std::string_view text);
std::string lowerCase(std::string_view text);
/// Without any of `characters` at either end.
std::string_view stripped(std::string_view text, std::string_view characters);
/// Whether `word` is one of the space-separated `words`.
bool isAmong(std::string_view word, std::string_view words);
/// Whether it starts like `llama_context: ...`.
bool isLogLine(std::string_view line);

} // namespace opscope
