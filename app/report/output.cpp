#include "app/report/output.h"

#include "app/report/documents.h"
#include "app/report/text.h"
#include "app/report/writers.h"
#include "kernels/cases/error.h"

namespace opscope {
namespace {

Length lengthFor(const Output& output) {
    return output.all                       ? Length::Full
           : output.format == Format::Table ? Length::Brief
                                            : Length::Long;
}

/// False for the formats that are written from a document.
template <class Records>
bool writeRecords(const Output& output, const Records& records) {
    switch (output.format) {
    case Format::Csv:
        writeCsv(output.stream, records);
        return true;
    case Format::Json:
        writeJson(output.stream, records);
        return true;
    case Format::Junit:
        writeJunit(output.stream, records);
        return true;
    default:
        return false;
    }
}

} // namespace

Format parseFormat(std::string_view name) {
    static const std::map<std::string_view, Format> formats{
        {"table", Format::Table}, {"md", Format::Markdown}, {"csv", Format::Csv},
        {"json", Format::Json},   {"html", Format::Html},   {"junit", Format::Junit}};
    if (const auto found = formats.find(name); found != formats.end()) {
        return found->second;
    }
    throw InputError("unknown format '" + elided(name, 40) +
                     "': use table, md, csv, json, html or junit");
}

void writeComparison(const Output& output, const Comparison& comparison) {
    if (!writeRecords(output, comparison)) {
        writeDocument(output, comparisonDocument(comparison, lengthFor(output)));
    }
}

void writeRuns(const Output& output, std::span<const Run> runs) {
    if (!writeRecords(output, runs)) {
        writeDocument(output, runsDocument(runs, lengthFor(output)));
    }
}

void writeListing(const Output& output, std::span<const RunHeader> runs,
                  std::span<const ComparisonHeader> comparisons) {
    if (output.format == Format::Json) {
        writeJson(output.stream, runs, comparisons);
    } else {
        // A CSV file holds one table.
        writeDocument(output,
                      listingDocument(runs, output.format == Format::Csv ? comparisons.first(0)
                                                                         : comparisons));
    }
}

void writeDocument(const Output& output, const Document& document) {
    switch (output.format) {
    case Format::Table:
        return writeTerminal(output, document);
    case Format::Markdown:
        return writeMarkdown(output, document);
    case Format::Html:
        return writeHtml(output.stream, document);
    case Format::Csv:
        return writeCsv(output.stream, document);
    case Format::Json:
        return writeJson(output.stream, document);
    case Format::Junit:
        throw InputError(
            "only runs and comparisons can be written as junit: choose another format");
    }
}

} // namespace opscope
