#pragma once

#include "db/import/reader.h"
#include "db/import/text/cells.h"

namespace opscope {

/// Reads the rows of INSERT statements as text. Nothing is executed.
class SqlText {
public:
    SqlText(Readers& readers, RunBuilder& runs) : m_readers(readers), m_runs(runs) {}

    /// Says whether the line began or completed a statement or a row.
    bool readLine(std::string_view line, size_t number);
    /// Reports a row that was begun and never finished.
    void abandonStatement();

private:
    enum class Part { None, Definition, Target, Values };

    void readDefinition(std::string_view& text);
    void readTarget(std::string_view& text);
    void readValues(std::string_view& text);
    void useColumns(std::string_view list);

    Readers& m_readers;
    RunBuilder& m_runs;
    Part m_part = Part::None;
    std::string m_unread; ///< What earlier lines left of the statement.
    size_t m_line = 0;
    size_t m_pieces = 0;
    std::string m_definedColumns; ///< For a dump, whose statements name none.
    std::string m_columnList;
    Columns m_columns;
    Cells m_cells;
};

} // namespace opscope
