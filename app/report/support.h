#pragma once

// The support matrix, as tables and as a report.

#include "app/report/documents.h"
#include "app/report/output.h"
#include "app/report/tables.h"
#include "db/analysis/support.h"

namespace opscope {

/// Row i is op i of the matrix; after the op's name, column j + 1 is the matrix's column j.
TableSource supportTable(const SupportMatrix& matrix, std::span<const Run* const> runs);
/// The cases of one op: a row for each, with its status in each of the matrix's columns.
Table supportCaseTable(const SupportMatrix& matrix, size_t op, std::span<const Run* const> runs);
/// Row i is change i.
TableSource supportChangeTable(const Run& before, const Run& after,
                               std::span<const SupportChange> changes);

/// Two runs are read as before and after, and their differences lead.
Document supportDocument(std::span<const Run> runs, Length length = Length::Long);

/// What `check` found: the failures, the matrix, and what did not run. Data formats get the run.
void writeCheck(const Output& output, const Run& run);

/// CSV has the layout of `test-backend-ops support --output csv`.
void writeSupport(const Output& output, std::span<const Run> runs);
void writePeerCsv(std::ostream& stream, std::span<const Run> runs);

} // namespace opscope
