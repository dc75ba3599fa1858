#include "db/import/text/cells.h"

#include "db/import/input_limits.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

namespace opscope {
namespace {

constexpr size_t npos = std::string_view::npos;

size_t skipSpaces(std::string_view text, size_t position) {
    while (position < text.size() && text[position] == ' ') {
        ++position;
    }
    return position;
}

/// `±` comes in many encodings.
bool joinsNeighbours(std::string_view word) {
    return word == "@" || word == "+/-" || static_cast<unsigned char>(word.front()) >= 0x80;
}

bool belongTogether(std::string_view first, std::string_view second) {
    return joinsNeighbours(first) || joinsNeighbours(second) ||
           (isDigit(first.back()) && isAmong(second, "GiB MiB B M")) ||
           (isAmong(first, "pp tg") && isDigit(second.front()));
}

} // namespace

size_t Cells::takeQuoted(std::string_view text, size_t start, char delimiter, char stop) {
    const char quote = text[start++];
    const size_t unescapedStart = m_unescaped.size();
    size_t copied = start;
    for (size_t end = text.find(quote, start); end != npos; end = text.find(quote, end + 1)) {
        if (end + 1 < text.size() && text[end + 1] == quote) {
            m_unescaped += text.substr(copied, ++end - copied);
            copied = end + 1;
            continue;
        }
        const size_t next = skipSpaces(text, end + 1);
        if (next == text.size() || text[next] == delimiter || text[next] == stop) {
            auto value = text.substr(copied, end - copied);
            if (copied != start) {
                value = std::string_view(m_unescaped.append(value)).substr(unescapedStart);
            }
            m_values.push_back(trimmed(value));
            return next;
        }
    }
    m_values.push_back(text.substr(start));
    return npos;
}

size_t Cells::split(std::string_view text, char delimiter, char quote, char stop) {
    m_values.clear();
    m_unescaped.clear();
    m_unescaped.reserve(text.size()); // Cells point into it.
    for (size_t position = 0; m_values.size() <= limits::columns; ++position) {
        const size_t start = position = skipSpaces(text, position);
        if (position < text.size() && text[position] == quote) {
            position = takeQuoted(text, position, delimiter, stop);
        } else {
            while (position < text.size() && text[position] != delimiter &&
                   text[position] != stop) {
                ++position;
            }
            m_values.push_back(trimmed(text.substr(start, position - start)));
        }
        if (position >= text.size()) {
            return stop == 0 ? position : npos;
        }
        if (text[position] == stop) {
            return position + 1;
        }
    }
    return npos;
}

bool Cells::splitAtBars(std::string_view line) {
    line = trimmed(line);
    line.remove_prefix(line.starts_with('|') ? 1 : 0);
    const bool isClosed = line.ends_with('|');
    line.remove_suffix(isClosed ? 1 : 0);
    split(line, '|', 0);
    for (auto& value : m_values) {
        value = stripped(value, "*` ");
    }
    return isClosed;
}

void Cells::splitWords(std::string_view line) {
    m_values.clear();
    for (line = trimmed(line); !line.empty() && m_values.size() <= limits::columns;) {
        m_values.push_back(line.substr(0, line.find_first_of(" \t")));
        line = trimmed(line.substr(m_values.back().size()));
    }
}

void Cells::splitRendered(std::string_view line, size_t count) {
    splitWords(line);
    size_t kept = 0;
    std::string_view previous;
    for (const auto word : m_values) {
        if (kept > 0 && belongTogether(previous, word)) {
            m_values[kept - 1] = spanning(m_values[kept - 1], word);
        } else {
            m_values[kept++] = word;
        }
        previous = word;
    }
    m_values.resize(kept);
    if (kept > count) {
        m_values[kept - count] = spanning(m_values.front(), m_values[kept - count]);
        m_values.erase(m_values.begin(), m_values.end() - count);
    }
}

void Cells::dropEmptyPast(size_t count) {
    while (m_values.size() > count && m_values.back().empty()) {
        m_values.pop_back();
    }
}

} // namespace opscope
