#include "db/import/text/cleaning.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

namespace opscope {
namespace {

constexpr char escape = '\x1b';

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> typography{{
    {"\u00A0", " "}, // no-break space
    {"\u2007", " "}, // figure space
    {"\u2009", " "}, // thin space
    {"\u202F", " "}, // narrow no-break space
    {"\u200B", ""},  // zero-width space
    {"\uFEFF", ""},  // byte-order mark
    {"\u2013", "-"}, // en dash
    {"\u2212", "-"}, // minus
    {"\u2502", "|"}, // box drawing
}};

/// What a colour code's escape character becomes on its way to a web page.
constexpr std::array<std::string_view, 4> mangledEscapes{"^[", "\u2190", "\u241B", "\uFFFD"};

bool isPrintableAscii(char c) { return c >= ' ' && c <= '~'; }

/// Nearly all input passes through here, so it tests eight bytes at a time.
size_t printablePrefix(std::string_view text) {
    constexpr uint64_t ones = 0x0101010101010101;
    size_t length = 0;
    for (uint64_t word = 0; length + sizeof word <= text.size(); length += sizeof word) {
        std::memcpy(&word, &text[length], sizeof word);
        if ((((word - ones * ' ') | (word + ones) | word) & ones * 0x80) != 0) {
            break;
        }
    }
    while (length < text.size() && isPrintableAscii(text[length])) {
        ++length;
    }
    return length;
}

/// Where the numbers of a code such as `[1;34m` end.
size_t endOfParameters(std::string_view text, size_t bracket) {
    size_t end = bracket + 1;
    while (end < text.size() && (isDigit(text[end]) || text[end] == ';' || text[end] == '?')) {
        ++end;
    }
    return end;
}

/// Copies or replaces the character that `text` starts with, and says how many bytes that took.
size_t takeUnusual(std::string_view text, std::string& clean) {
    if (text[0] == escape && text.substr(1).starts_with('[')) {
        return std::min(endOfParameters(text, 1) + 1, text.size());
    }
    const bool isAscii = static_cast<unsigned char>(text[0]) < 0x80;
    if (isAscii) {
        clean.append(text[0] == '\t' ? 1 : 0, '\t');
        return 1;
    }
    for (const auto& [from, to] : typography) {
        if (text.starts_with(from)) {
            clean += to;
            return from.size();
        }
    }
    clean += text[0];
    return 1;
}

std::string withoutMangledColours(std::string_view text) {
    std::string clean;
    for (size_t i = 0; i < text.size(); ++i) {
        const size_t end = text[i] == '[' ? endOfParameters(text, i) : i;
        if (end <= i + 1 || !text.substr(end).starts_with('m')) {
            clean += text[i];
            continue;
        }
        for (const auto mark : mangledEscapes) {
            clean.resize(clean.size() - (clean.ends_with(mark) ? mark.size() : 0));
        }
        i = end;
    }
    return clean;
}

std::string withComposedAccents(const std::string& text) {
    std::string composed;
    icu::StringByteSink<std::string> sink(&composed);
    UErrorCode status = U_ZERO_ERROR;
    icu::Normalizer2::getNFCInstance(status)->normalizeUTF8(0, text, sink, nullptr, status);
    return composed;
}

} // namespace

std::string_view cleanLine(std::string_view line, std::string& scratch) {
    if (size_t plain = printablePrefix(line); plain < line.size()) {
        scratch.clear();
        bool mayHaveAccents = false;
        for (; plain < line.size(); plain = printablePrefix(line)) {
            // The first combining character is U+0300.
            mayHaveAccents |= static_cast<unsigned char>(line[plain]) >= 0xCC;
            scratch += line.substr(0, plain);
            line.remove_prefix(plain + takeUnusual(line.substr(plain), scratch));
        }
        scratch += line;
        line = mayHaveAccents ? scratch = withComposedAccents(scratch) : scratch;
    }
    if (contains(line, "[0m")) {
        line = scratch = withoutMangledColours(line);
    }
    return line;
}

bool hasDigit(std::string_view text) { return std::ranges::any_of(text, isDigit); }

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        c = isUpper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return lower;
}

std::string_view stripped(std::string_view text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
    return text.substr(0, text.find_last_not_of(characters) + 1);
}

bool isAmong(std::string_view word, std::string_view words) {
    while (!words.empty()) {
        const auto next = words.substr(0, words.find(' '));
        if (next == word) {
            return true;
        }
        words.remove_prefix(std::min(next.size() + 1, words.size()));
    }
    return false;
}

bool isLogLine(std::string_view line) {
    const auto end = std::ranges::find_if_not(
        line, [](char c) { return isNameCharacter(c) || c == ' ' || c == '-' || c == '.'; });
    return std::string_view(end, line.end()).starts_with(": ");
}

} // namespace opscope
