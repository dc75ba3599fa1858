#pragma once

#include "db/import/reader.h"
#include "db/import/text/cells.h"

namespace opscope {

/// Finds tables in text: Markdown, CSV with any usual delimiter, or rendered with only spaces left.
/// A header stays in force until the next one, whatever comes between its rows.
class TableText {
public:
    TableText(Readers& readers, RunBuilder& runs) : m_readers(readers), m_runs(runs) {}

    /// Each says whether it used the line.
    bool readRow(std::string_view line);
    bool readHeader(std::string_view line);
    /// For the line that readRow() just refused, if nothing else used it: it may be a part of a
    /// wrapped row, or a row to report.
    void readLeftover(std::string_view line, size_t number);
    /// Whether the line can only be a row of the current table.
    bool claims(std::string_view line) const;

    /// Reports a row that was begun and never finished.
    void abandonPartialRow();

private:
    enum class Fit { Short, Exact, Long };

    Fit split(std::string_view line);
    bool deliver();
    bool adopt(std::span<const std::string_view> titles, char delimiter);
    bool looksLikeRow(std::string_view line) const;
    bool continuePartialRow(std::string_view line);

    Readers& m_readers;
    RunBuilder& m_runs;
    Reader* m_reader = nullptr; ///< Null outside of a table.
    Columns m_columns;
    bool m_hasBorder = false;
    bool m_isAtHeader = false;
    Cells m_cells;
    Fit m_fit = Fit::Exact;
    std::string m_problem;
    std::string m_partial; ///< The start of a row that may go on in the next line.
    std::string m_partialProblem;
    size_t m_partialLine = 0;
    size_t m_partialPieces = 0;
};

} // namespace opscope
