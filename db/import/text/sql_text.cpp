#include "db/import/text/sql_text.h"

#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

#include <fmt/core.h>

namespace opscope {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t mostPieces = 200;

/// What stands between the outermost parentheses.
std::string_view listIn(std::string_view text) {
    const size_t open = text.find('(');
    return open == npos ? "" : text.substr(open + 1, text.rfind(')') - open - 1);
}

} // namespace

void SqlText::useColumns(std::string_view list) {
    if (list == m_columnList) {
        return;
    }
    m_columnList = list;
    m_cells.split(list, ',', 0);
    auto titles = m_cells.values();
    for (auto& title : titles) {
        title = title.substr(0, title.find_first_of(" \t")); // A definition's type follows.
    }
    m_columns = Columns(titles);
}

void SqlText::readDefinition(std::string_view& text) {
    if (contains(text, ");")) {
        m_definedColumns = listIn(text);
        m_runs.markBreak();
        m_part = Part::None;
    }
}

void SqlText::readTarget(std::string_view& text) {
    constexpr std::string_view keyword = "VALUES";
    if (const size_t end = text.find(keyword); end != npos) {
        const auto named = listIn(text.substr(0, end));
        useColumns(named.empty() ? m_definedColumns : named);
        text.remove_prefix(end + keyword.size());
        m_part = Part::Values;
    }
}

void SqlText::readValues(std::string_view& text) {
    for (size_t open = 0; m_part == Part::Values && (open = text.find('(')) != npos;) {
        const size_t length = m_cells.split(text.substr(open + 1), ',', '\'', ')');
        if (length == npos) {
            return;
        }
        if (m_cells.values().size() == m_columns.size()) {
            m_readers.deliver({m_columns, m_cells.values()}, m_line);
        } else {
            m_runs.reportUnread(m_line, fmt::format("it has {} values for {} columns",
                                                    m_cells.values().size(), m_columns.size()));
        }
        text = trimmed(text.substr(open + 1 + length));
        m_part = text.starts_with(',') ? Part::Values : Part::None;
        m_pieces = 0;
    }
}

bool SqlText::readLine(std::string_view line, size_t number) {
    // A failure's message may stand before a statement.
    const size_t insert = line.find("INSERT INTO ");
    const bool begins = insert != npos || trimmed(line).starts_with("CREATE TABLE ");
    if (begins) {
        abandonStatement();
        m_part = insert == npos ? Part::Definition : Part::Target;
        line.remove_prefix(insert == npos ? 0 : insert);
    } else if (m_part == Part::None) {
        return false;
    }
    if (m_pieces++ == 0) {
        m_line = number;
    }
    std::string_view text = m_unread.empty() ? line : m_unread.append(line);
    if (m_part == Part::Definition) {
        readDefinition(text);
    } else {
        if (m_part == Part::Target) {
            readTarget(text);
        }
        readValues(text);
    }
    const bool completes = m_part == Part::None || m_pieces == 0;
    m_unread = std::string(m_part == Part::None ? "" : text);
    if (m_pieces > mostPieces) {
        abandonStatement();
    }
    return begins || completes;
}

void SqlText::abandonStatement() {
    if (m_part == Part::Target || m_part == Part::Values) {
        m_runs.reportUnread(m_line, "the statement is cut off");
    }
    m_part = Part::None;
    m_unread.clear();
    m_pieces = 0;
}

} // namespace opscope
