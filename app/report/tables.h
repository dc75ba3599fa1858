#pragma once

// The tables that the window and the reports share. Cells are made on demand.

#include "app/report/document.h"
#include "db/analysis/loops.h"
#include "db/analysis/scaling.h"
#include "db/analysis/summary.h"

#include <functional>

namespace opscope {

/// Refers to the records that it was made from, which must outlive it. Safe to read from several
/// threads.
struct TableSource {
    std::vector<Column> columns;
    size_t rows = 0;
    std::function<Cell(size_t row, size_t column)> cell;
};

/// Row i is case i.
TableSource caseTable(const Comparison& comparison);
/// Row i is unmatched case i.
TableSource unmatchedTable(const Comparison& comparison);
/// Row i is result i.
TableSource resultTable(const Run& run);
/// For a caller that already has the run's sweeps.
TableSource resultTable(const Run& run, std::span<const Sweep> sweeps);

/// Row i is sweep i.
TableSource sweepTable(std::span<const Sweep> sweeps);
TableSource meansTable(std::span<const Group> groups);
TableSource differenceTable(std::span<const Difference> differences);
/// Build, machine and conditions: one column for a run, or two for before and after.
Table factsTable(std::span<const RunHeader* const> runs);

std::vector<size_t> allRows(const TableSource& source);
Table tableOf(const TableSource& source);
/// Those rows, without the columns that are detail, or empty in all of them.
Table tableOf(const TableSource& source, std::span<const size_t> rows);

/// Empties the columns with these titles, so that tableOf() leaves them out.
TableSource without(TableSource source, std::vector<std::string> titles);

Cell countCell(std::optional<int64_t> count);

} // namespace opscope
