#include "app/report/fields.h"
#include "app/report/peer_fields.h"
#include "app/report/support.h"
#include "app/report/text.h"
#include "app/report/writers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ostream>

namespace opscope {
namespace {

/// Writes a row's values or, for the header, its names.
class CsvRow final : public Fields {
public:
    enum class Part { Names, Values };

    enum class Quote { WhereNeeded, Always };

    explicit CsvRow(Part part = Part::Values, Quote quote = Quote::WhereNeeded)
        : m_part(part), m_quote(quote) {}

    void text(std::string_view name, std::string_view value) override {
        std::string safe = printable(m_part == Part::Names ? name : value);
        // A spreadsheet would run a formula. Text that starts with the apostrophe itself gets one
        // too, so that a reader can always take one off.
        const size_t first = safe.find_first_not_of(' ');
        if (first != std::string::npos && safe.find_first_of("=+-@'", first) == first) {
            safe.insert(0, "'");
        }
        // Some spreadsheets split at semicolons.
        if (m_quote == Quote::WhereNeeded && safe.find_first_of(",;\"") == std::string::npos) {
            m_line += safe;
        } else {
            m_line += '"';
            for (const char c : safe) {
                m_line.append(c == '"' ? 2 : 1, c);
            }
            m_line += '"';
        }
        m_line += ',';
    }

    void number(std::string_view name, std::optional<double> value) override {
        if (m_part == Part::Names || !value || !std::isfinite(*value)) {
            return text(name, "");
        }
        char digits[32];
        const bool whole = isWholeNumber(*value);
        m_line.append(digits,
                      whole ? std::to_chars(digits, std::end(digits), std::llround(*value)).ptr
                            : std::to_chars(digits, std::end(digits), *value).ptr);
        m_line += ',';
    }

    void flag(std::string_view name, std::optional<bool> value) override {
        text(name, !value ? "" : *value ? "true" : "false");
    }

    void end(std::ostream& stream) {
        if (!m_line.empty()) {
            m_line.back() = '\n';
        }
        stream << m_line;
        m_line.clear();
        m_part = Part::Values;
    }

private:
    Part m_part;
    Quote m_quote;
    std::string m_line;
};

void writeLoops(std::ostream& stream, std::span<const Run> runs) {
    CsvRow row(CsvRow::Part::Names);
    const auto write = [&](const RunHeader& run, const Loop& loop, const LoopScaling& scaling,
                           const LoopPoint& point) {
        row.id("run", run.id);
        row.text("label", run.label);
        putLoop(row, loop, scaling);
        putLoopPoint(row, point);
        row.end(stream);
    };
    write({}, {}, {}, {});
    for (const Run& run : runs) {
        for (const LoopScaling& scaling : analyseLoops(run.loops).loops) {
            if (scaling.points.empty()) {
                write(run, run.loops[scaling.loop], scaling, {});
            }
            for (const LoopPoint& point : scaling.points) {
                write(run, run.loops[scaling.loop], scaling, point);
            }
        }
    }
}

} // namespace

void writeCsv(std::ostream& stream, std::span<const Run> runs) {
    if (!runs.empty() &&
        std::ranges::none_of(runs, [](const Run& run) { return run.loops.empty(); })) {
        return writeLoops(stream, runs);
    }
    CsvRow row(CsvRow::Part::Names);
    const auto write = [&](const RunHeader& run, const Result& result) {
        row.id("run", run.id);
        row.text("label", run.label);
        putResult(row, result);
        row.end(stream);
    };
    write({}, {});
    for (const Run& run : runs) {
        for (const Result& result : run.results) {
            write(run, result);
        }
    }
}

void writePeerCsv(std::ostream& stream, std::span<const Run> runs) {
    CsvRow row(CsvRow::Part::Names, CsvRow::Quote::Always);
    putPeerSupport(row, {}, {});
    row.end(stream);
    const SupportMatrix matrix = supportMatrix(runs);
    for (size_t column = 0; column < matrix.columns.size(); ++column) {
        for (const SupportRow& op : matrix.rows) {
            for (const size_t index : op.cells[column].results) {
                const Result& result = runs[matrix.columns[column].run].results[index];
                putPeerSupport(row, withDefaults(parseCase(result.key.caseText)), result);
                row.end(stream);
            }
        }
    }
}

void writeCsv(std::ostream& stream, const Comparison& comparison) {
    CsvRow row(CsvRow::Part::Names);
    const auto write = [&](std::string_view name, const CaseVerdict& verdict, const Result& before,
                           const Result& after) {
        putKey(row, after.key);
        putVerdict(row, name, verdict, before, after);
        row.text("before_label", comparison.before.label);
        row.text("after_label", comparison.after.label);
        row.text("reason", verdict.reason);
        row.end(stream);
    };
    write("", {}, {}, {});
    for (const CaseVerdict& verdict : comparison.cases) {
        write(nameOf(verdict.verdict), verdict, comparison.before.results[verdict.before],
              comparison.after.results[verdict.after]);
    }
    for (const Unmatched& unmatched : comparison.unmatched) {
        write("unmatched", {.reason = unmatched.reason}, {}, {.key = unmatched.key});
    }
}

void writeCsv(std::ostream& stream, const Document& document) {
    CsvRow row;
    std::vector<std::string> header;
    for (const Section& section : document.sections) {
        for (const Block& block : section.blocks) {
            const auto* table = std::get_if<Table>(&block);
            if (!table) {
                continue;
            }
            // Tables with the same columns continue one another.
            if (!std::ranges::equal(header, table->columns, {}, {}, &Column::title)) {
                stream << (header.empty() ? "" : "\n");
                header.clear();
                for (const Column& column : table->columns) {
                    row.text("", header.emplace_back(column.title));
                }
                row.end(stream);
            }
            for (const auto& cells : table->rows) {
                putCells(row, *table, cells);
                row.end(stream);
            }
        }
    }
}

} // namespace opscope
