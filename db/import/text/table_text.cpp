#include "db/import/text/table_text.h"

#include "db/import/input_limits.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace opscope {
namespace {

constexpr size_t fewestColumns = 2;
constexpr size_t mostPieces = 40;

bool isRule(std::string_view line) {
    return contains(line, "-") && contains(line, "|") && stripped(line, "|-:+ \t").empty();
}

bool isSummaryLabel(std::string_view cell) {
    return cell.size() <= 8 && !hasDigit(cell) &&
           isAmong(columnName(cell), "total sum average mean geomean");
}

} // namespace

TableText::Fit TableText::split(std::string_view line) {
    const char delimiter = m_columns.delimiter();
    bool isClosed = true;
    if (delimiter == '|') {
        isClosed = m_cells.splitAtBars(line) || !m_hasBorder;
    } else if (delimiter == ' ') {
        m_cells.splitRendered(line, m_columns.size());
    } else {
        isClosed = m_cells.split(line, delimiter, '"') != std::string_view::npos;
    }
    m_cells.dropEmptyPast(m_columns.size());
    const size_t count = m_cells.values().size();
    if (count > m_columns.size()) {
        return Fit::Long;
    }
    return count == m_columns.size() && isClosed ? Fit::Exact : Fit::Short;
}

bool TableText::deliver() {
    if (isSummaryLabel(m_cells.values().front())) {
        m_problem = "it is a summary of other rows";
        return false;
    }
    try {
        m_reader->read({m_columns, m_cells.values()});
        return true;
    } catch (const BadRow& error) {
        m_problem = error.what();
        return false;
    }
}

bool TableText::claims(std::string_view line) const {
    // No console line has as many semicolons or tabs as a table has columns.
    const bool isSavedRow = m_fit == Fit::Exact && m_columns.size() > 2 &&
                            (m_columns.delimiter() == ';' || m_columns.delimiter() == '\t');
    return m_reader != nullptr && (isSavedRow || (m_hasBorder && trimmed(line).starts_with('|')));
}

bool TableText::readRow(std::string_view line) {
    if (m_reader == nullptr) {
        return false;
    }
    const bool wasAtHeader = std::exchange(m_isAtHeader, false);
    if (m_columns.delimiter() == '|' && isRule(line)) {
        // Below any other header, it starts a table of something else, such as devices.
        const bool followsOwnRow = m_fit == Fit::Exact && m_problem.empty();
        m_reader = wasAtHeader || followsOwnRow ? m_reader : nullptr;
        return true;
    }
    m_problem.clear();
    m_fit = split(line);
    const bool continuesRow = !m_partial.empty() && m_hasBorder && !claims(line);
    if (m_fit != Fit::Exact || continuesRow || !deliver()) {
        return false;
    }
    abandonPartialRow();
    return true;
}

bool TableText::adopt(std::span<const std::string_view> titles, char delimiter) {
    while (!titles.empty() && titles.back().empty()) {
        titles = titles.first(titles.size() - 1);
    }
    if (titles.size() < fewestColumns) {
        return false;
    }
    Columns columns(titles, delimiter);
    Reader* const reader = m_readers.readerOf(columns);
    if (reader == nullptr) {
        return false;
    }
    if (columns.size() > limits::columns) {
        throw InputError(
            fmt::format("a table has more than the limit of {} columns", limits::columns));
    }
    abandonPartialRow();
    m_reader = reader;
    m_columns = std::move(columns);
    m_hasBorder = false;
    m_isAtHeader = true;
    m_runs.markHeader();
    return true;
}

bool TableText::readHeader(std::string_view line) {
    if (isLogLine(line)) {
        return false;
    }
    Cells titles;
    if (const bool isClosed = titles.splitAtBars(line); adopt(titles.values(), '|')) {
        m_hasBorder = isClosed && trimmed(line).starts_with('|');
        return true;
    }
    for (const char delimiter : {'\t', ';', ','}) {
        titles.split(line, delimiter, '"');
        if (adopt(titles.values(), delimiter)) {
            return true;
        }
    }
    titles.splitWords(line);
    return std::ranges::any_of(m_readers, [&](const auto& reader) {
        return adopt(reader->titlesIn(titles.values()), ' ');
    });
}

bool TableText::looksLikeRow(std::string_view line) const {
    const auto& cells = m_cells.values();
    const auto numbers = static_cast<size_t>(std::ranges::count_if(cells, hasDigit));
    if (isLogLine(line) || (m_hasBorder && !claims(line) && m_fit != Fit::Exact)) {
        return false;
    }
    if (m_columns.delimiter() == ' ') {
        return numbers > 1 && 2 * numbers >= cells.size();
    }
    if (m_fit != Fit::Short) {
        return numbers > 0;
    }
    return (cells.size() > 1 || m_hasBorder || line.starts_with('"')) &&
           !stripped(line, ",;\t\"| ").empty();
}

bool TableText::continuePartialRow(std::string_view line) {
    m_partial += line;
    const Fit fit = split(m_partial);
    if (fit == Fit::Short && ++m_partialPieces < mostPieces) {
        return true;
    }
    if (fit != Fit::Exact || !deliver()) {
        return false;
    }
    m_partial.clear();
    return true;
}

void TableText::readLeftover(std::string_view line, size_t number) {
    if (m_reader == nullptr) {
        return;
    }
    const bool isRow = looksLikeRow(line);
    const char delimiter = m_columns.delimiter();
    // Without delimiters, nothing shows whether a row was broken within a number or between two.
    const bool mayGoOn =
        delimiter != ' ' && (m_fit == Fit::Short || (!m_hasBorder && line.ends_with(delimiter)));
    const std::string problem = m_fit == Fit::Exact ? m_problem
                                : m_fit == Fit::Short
                                    ? "the row is cut off"
                                    : fmt::format("it has more than {} cells", m_columns.size());
    if (!m_partial.empty() && !isLogLine(line) && continuePartialRow(line)) {
        return;
    }
    abandonPartialRow();
    if (isRow && mayGoOn) {
        m_partial = line;
        m_partialProblem = problem;
        m_partialLine = number;
        m_partialPieces = 1;
    } else if (isRow) {
        m_runs.reportUnread(number, problem);
    }
}

void TableText::abandonPartialRow() {
    if (hasDigit(m_partial) || m_partial.starts_with('"')) {
        if (m_partialPieces > 1) {
            m_partialProblem += fmt::format(", and the lines after it ({}) do not complete it",
                                            m_partialPieces - 1);
        }
        m_runs.reportUnread(m_partialLine, m_partialProblem);
    }
    m_partial.clear();
}

} // namespace opscope
