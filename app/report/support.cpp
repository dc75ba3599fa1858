#include "app/report/support.h"

#include "app/report/json_writer.h"
#include "app/report/sections.h"
#include "app/report/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_map>

namespace opscope {
namespace {

using enum Column::Kind;

std::vector<Column> withBackends(Column first, const SupportMatrix& matrix,
                                 std::span<const Run* const> runs) {
    std::vector<Column> columns{std::move(first)};
    for (const auto& [run, backend] : matrix.columns) {
        const std::string device = backend.empty() ? "unknown" : backend;
        columns.push_back(
            {runs.size() == 1 ? device : fmt::format("{} ({})", device, runName(*runs[run])), Text,
             "Whether all, some or none of the cases work."});
    }
    return columns;
}

Cell summaryOf(const SupportCell& cell) {
    const auto support = cell.support();
    if (!support) {
        return {};
    }
    auto text = fmt::format("{} {}/{}", nameOf(*support), cell.working, cell.results.size());
    if (cell.failed > 0) {
        text += fmt::format(", {} failed", cell.failed);
    }
    return {text, static_cast<double>(cell.working) / static_cast<double>(cell.results.size()),
            cell.failed > 0             ? Tone::Bad
            : *support == Support::Full ? Tone::Good
            : *support == Support::None ? Tone::Muted
                                        : Tone::Plain};
}

Cell outcomeOf(const Result& result) {
    std::string text(nameOf(result.status));
    if (result.nmse) {
        text += ", error " + errorText(result.nmse);
    }
    return {text, std::nullopt, toneOf(result.status)};
}

std::vector<SupportChange> changesOf(std::span<const Run> runs) {
    return runs.size() == 2 ? supportChanges(runs[0], runs[1]) : std::vector<SupportChange>{};
}

void addChanges(Sections& sections, std::span<const Run> runs) {
    const auto changes = changesOf(runs);
    if (changes.empty()) {
        sections.add({"", {Paragraph{"No case that both runs have fares differently."}}});
        return;
    }
    const auto table = supportChangeTable(runs[0], runs[1], changes);
    sections.addRows(fmt::format("From {} to {}", runName(runs[0]), runName(runs[1])), table,
                     allRows(table), Sections::Weight::Lead);
}

/// Thousands of cases fold away in HTML, but would swamp a terminal or a pull request.
Length lengthFor(const Output& output) {
    return output.all || output.format == Format::Html ? Length::Full : Length::Brief;
}

std::vector<Block> headlineOf(const Run& run, const SharedKey& shared) {
    const Tally tally = tallyOf(run);
    std::vector<Block> blocks{
        Paragraph{fmt::format("{}{}: {} failed, {} right, {} unverified, {} unsupported",
                              countText(run.results.size(), "case"), shared.text, tally.failed,
                              tally.right, tally.unverified, tally.unsupported),
                  tally.failed > 0 ? Tone::Bad : Tone::Plain}};
    if (tally.unverified > 0) {
        blocks.emplace_back(
            Paragraph{"An unverified case ran, but has no float64 reference: name another build "
                      "that runs it with --reference.",
                      Tone::Muted});
    }
    return blocks;
}

void writeSupportJson(std::ostream& stream, std::span<const Run> runs) {
    const SupportMatrix matrix = supportMatrix(runs);
    JsonWriter json(stream);
    json.beginArray("support");
    for (const SupportRow& row : matrix.rows) {
        for (size_t column = 0; column < row.cells.size(); ++column) {
            const SupportCell& cell = row.cells[column];
            if (const auto support = cell.support()) {
                json.beginObject();
                json.text("op", row.op);
                json.id("run", runs[matrix.columns[column].run].id);
                json.text("backend", matrix.columns[column].backend);
                json.text("support", nameOf(*support));
                json.number("cases", cell.results.size());
                json.number("working", cell.working);
                json.number("failed", cell.failed);
                json.end();
            }
        }
    }
    json.end();
    json.objects("changes", changesOf(runs), [&](const SupportChange& change) {
        putKey(json, runs[1].results[change.after].key);
        json.text("change", nameOf(change.kind));
        json.text("before", nameOf(runs[0].results[change.before].status));
        json.text("after", nameOf(runs[1].results[change.after].status));
    });
    json.end();
}

} // namespace

TableSource supportTable(const SupportMatrix& matrix, std::span<const Run* const> runs) {
    return {withBackends({"Op", Code}, matrix, runs), matrix.rows.size(),
            [&matrix](size_t row, size_t column) {
                return column == 0 ? Cell{matrix.rows[row].op}
                                   : summaryOf(matrix.rows[row].cells[column - 1]);
            }};
}

Table supportCaseTable(const SupportMatrix& matrix, size_t op, std::span<const Run* const> runs) {
    Table table{withBackends({"Case", Code}, matrix, runs)};
    std::unordered_map<std::string_view, size_t> rowOfCase;
    for (size_t column = 0; column < matrix.columns.size(); ++column) {
        table.columns[column + 1].help = "The status, and the error against the reference.";
        for (const size_t index : matrix.rows[op].cells[column].results) {
            const Result& result = runs[matrix.columns[column].run]->results[index];
            const auto [entry, isNew] =
                rowOfCase.try_emplace(result.key.caseText, table.rows.size());
            if (isNew) {
                table.rows.emplace_back(table.columns.size()).front().text = result.key.caseText;
            }
            table.rows[entry->second][column + 1] = outcomeOf(result);
        }
    }
    return table;
}

TableSource supportChangeTable(const Run& before, const Run& after,
                               std::span<const SupportChange> changes) {
    return {{{"Change"}, {"Case", Code}, {"Backend"}, {"Before"}, {"After"}, {"Reason"}},
            changes.size(),
            [&before, &after, changes](size_t row, size_t column) -> Cell {
                const SupportChange& change = changes[row];
                const Result& now = after.results[change.after];
                switch (column) {
                case 0:
                    return {std::string(nameOf(change.kind)), std::nullopt,
                            change.isWorse() ? Tone::Bad : Tone::Good};
                case 1:
                    return {now.key.caseText};
                case 2:
                    return {now.key.backend};
                case 3:
                    return outcomeOf(before.results[change.before]);
                case 4:
                    return outcomeOf(now);
                default:
                    return {now.reason};
                }
            }};
}

Document supportDocument(std::span<const Run> runs, Length length) {
    std::vector<const Run*> each;
    for (const Run& run : runs) {
        each.push_back(&run);
    }
    const SupportMatrix matrix = supportMatrix(each);
    Document document{runs.size() == 1 ? "Support in " + runName(runs.front()) : "Support"};
    Sections sections(document, length);
    if (matrix.rows.empty()) {
        sections.add({"", {Paragraph{"These runs have no results of single ops."}}});
        return document;
    }
    if (runs.size() == 2) {
        addChanges(sections, runs);
    }
    sections.add({"Ops", {tableOf(supportTable(matrix, each))}});
    for (size_t op = 0; op < matrix.rows.size() && !sections.brief(); ++op) {
        const Table cases = supportCaseTable(matrix, op, each);
        const TableSource source{cases.columns, cases.rows.size(), [&](size_t row, size_t column) {
                                     return cases.rows[row][column];
                                 }};
        sections.addRows(matrix.rows[op].op, source, allRows(source), Sections::Weight::Detail);
    }
    return document;
}

void writeCheck(const Output& output, const Run& run) {
    if (output.format == Format::Csv || output.format == Format::Json ||
        output.format == Format::Junit) {
        writeRuns(output, {&run, 1});
        return;
    }
    Document document{fmt::format("Check {}: {}", run.id, runName(run))};
    Sections sections(document, lengthFor(output));
    const SharedKey shared = sharedKeyOf(run.results);
    const TableSource results = without(resultTable(run), shared.columns);
    std::map<Tone, std::vector<size_t>> rows;
    for (size_t i = 0; i < run.results.size(); ++i) {
        rows[toneOf(run.results[i].status)].push_back(i);
    }
    const Run* const runs[] = {&run};
    sections.add({"", headlineOf(run, shared)});
    sections.addWarnings(run.notes);
    sections.addRows("Failed", results, rows[Tone::Bad], Sections::Weight::Lead);
    sections.add({"Ops", {tableOf(supportTable(supportMatrix(runs), runs))}});
    sections.addRows("Unsupported", without(results, {"Status"}), rows[Tone::Muted],
                     Sections::Weight::Detail);
    sections.addRows("Ok", without(results, {"Status"}), rows[Tone::Plain],
                     Sections::Weight::Detail);
    writeDocument(output, document);
}

void writeSupport(const Output& output, std::span<const Run> runs) {
    if (output.format == Format::Csv) {
        writePeerCsv(output.stream, runs);
    } else if (output.format == Format::Json) {
        writeSupportJson(output.stream, runs);
    } else {
        writeDocument(output, supportDocument(runs, lengthFor(output)));
    }
}

} // namespace opscope
