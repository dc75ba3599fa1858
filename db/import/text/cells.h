#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opscope {

/// Splits lines into trimmed cells, which point into the line or into this object.
class Cells {
public:
    /// At `delimiter`, outside of quotes, up to an unquoted `stop` if one is given. Returns the
    /// length read, or npos where the text ends within quotes or before `stop`. llama.cpp escapes
    /// nothing, so a lone quote ends a cell only if nothing follows it in that cell.
    size_t split(std::string_view text, char delimiter, char quote, char stop = 0);

    /// A Markdown row. Says whether it has its closing bar.
    bool splitAtBars(std::string_view line);

    void splitWords(std::string_view line);
    /// A row of a rendered table, where only spaces are left: a number keeps its unit and its
    /// deviation, and the first cell takes the words that `count` columns leave over.
    void splitRendered(std::string_view line, size_t count);

    const std::vector<std::string_view>& values() const { return m_values; }
    /// Drops empty cells at the end until `count` are left.
    void dropEmptyPast(size_t count);

private:
    size_t takeQuoted(std::string_view text, size_t start, char delimiter, char stop);

    std::vector<std::string_view> m_values;
    std::string m_unescaped;
};

/// From the start of `first` to the end of `last`, which are parts of one text.
inline std::string_view spanning(std::string_view first, std::string_view last) {
    return {first.begin(), last.end()};
}

} // namespace opscope
