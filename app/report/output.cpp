#include "app/report/output.h"

#include "app/report/documents.h"
#include "app/report/text.h"
#include "app/report/writers.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace opscope {
namespace {

struct FormatName {
    Format format;
    std::string_view name;
    std::string_view ending;
};

constexpr std::array<FormatName, 9> formats{{{Format::Table, "table", ".txt"},
                                             {Format::Markdown, "md", ".md"},
                                             {Format::Csv, "csv", ".csv"},
                                             {Format::Json, "json", ".json"},
                                             {Format::Html, "html", ".html"},
                                             {Format::Junit, "junit", ".xml"},
                                             {Format::Pdf, "pdf", ".pdf"},
                                             {Format::Svg, "svg", ".svg"},
                                             {Format::Png, "png", ".png"}}};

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

Length lengthFor(const Output& output) {
    return output.all                       ? Length::Full
           : output.format == Format::Table ? Length::Brief
                                            : Length::Long;
}

Format parseFormat(std::string_view name) {
    const auto* found = std::ranges::find(formats, name, &FormatName::name);
    if (found == formats.end()) {
        throw InputError("unknown format '" + elided(name, 40) +
                         "': use table, md, csv, json, html or junit");
    }
    return found->format;
}

std::optional<Format> formatOfFile(std::string_view file) {
    for (const FormatName& each : formats) {
        if (std::ranges::equal(file.substr(file.size() - std::min(file.size(), each.ending.size())),
                               each.ending, {}, [](unsigned char c) { return std::tolower(c); })) {
            return each.format;
        }
    }
    return std::nullopt;
}

bool isDrawn(Format format) {
    return format == Format::Pdf || format == Format::Svg || format == Format::Png;
}

void requireText(Format format) {
    if (isDrawn(format)) {
        throw InputError("pdf, svg and png are written by opscope report --out FILE");
    }
}

void writeRecord(const Output& output, const std::variant<Run, Comparison>& record) {
    if (const auto* comparison = std::get_if<Comparison>(&record)) {
        writeComparison(output, *comparison);
    } else {
        writeRuns(output, {&std::get<Run>(record), 1});
    }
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
    default:
        requireText(output.format);
        throw InputError(
            "only runs and comparisons can be written as junit: choose another format");
    }
}

} // namespace opscope
