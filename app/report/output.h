#pragma once

// Writes what commands produce, in the format that the user chose.

#include "app/report/document.h"
#include "db/store/records.h"

#include <iosfwd>
#include <span>
#include <string_view>

namespace opscope {

enum class Format { Table, Markdown, Csv, Json, Html, Junit, Pdf, Svg, Png };

struct Output {
    std::ostream& stream;
    Format format = Format::Table;
    bool colour = false;
    bool all = false; ///< Tables list every row, however long they get.
};

/// From the name that `--format` takes. Anything else throws InputError.
Format parseFormat(std::string_view name);

/// By the file's ending.
std::optional<Format> formatOfFile(std::string_view file);
/// Only the window's program can draw these; the functions below throw InputError for them.
bool isDrawn(Format format);
void requireText(Format format);

void writeRecord(const Output& output, const std::variant<Run, Comparison>& record);
void writeComparison(const Output& output, const Comparison& comparison);
void writeRuns(const Output& output, std::span<const Run> runs);
void writeListing(const Output& output, std::span<const RunHeader> runs,
                  std::span<const ComparisonHeader> comparisons);
/// For commands without a layout of their own for CSV and JSON.
void writeDocument(const Output& output, const Document& document);

} // namespace opscope
