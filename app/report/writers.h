#pragma once

// One writer for each format. Commands go through output.h.

#include "app/report/output.h"

namespace opscope {

enum class Length;
/// How much of a document suits the format, unless --all asks for everything.
Length lengthFor(const Output& output);

void writeTerminal(const Output& output, const Document& document);
void writeMarkdown(const Output& output, const Document& document);
void writeHtml(std::ostream& stream, const Document& document);

void writeCsv(std::ostream& stream, const Document& document);
void writeCsv(std::ostream& stream, const Comparison& comparison);
void writeCsv(std::ostream& stream, std::span<const Run> runs);

void writeJson(std::ostream& stream, const Document& document);
void writeJson(std::ostream& stream, const Comparison& comparison);
void writeJson(std::ostream& stream, std::span<const Run> runs);
void writeJson(std::ostream& stream, std::span<const RunHeader> runs,
               std::span<const ComparisonHeader> comparisons);

void writeJunit(std::ostream& stream, const Comparison& comparison);
void writeJunit(std::ostream& stream, std::span<const Run> runs);

} // namespace opscope
