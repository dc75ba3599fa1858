#include "app/report/text.h"
#include "app/report/writers.h"

#include <algorithm>
#include <cctype>
#include <ostream>

namespace opscope {
namespace {

/// GitHub takes 65,536 characters in a comment. Bytes are counted, which errs on the safe side, and
/// the rest is left for the author's own words.
constexpr size_t commentBytes = 64'000;
constexpr size_t longestText = 1000;
constexpr size_t mostOpenRows = 25;

bool isWordCharacter(std::string_view text, size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

/// `inHtml` is for the inside of a tag, where a backslash escapes nothing.
std::string escaped(std::string_view raw, bool inHtml = false) {
    const std::string text = elided(raw, longestText);
    std::string safe;
    for (size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool withinWord =
            c == '_' && isWordCharacter(text, i - 1) && isWordCharacter(text, i + 1);
        if (c == '<' || c == '&') {
            safe += c == '<' ? "&lt;" : "&amp;";
        } else if (c == '@' && isWordCharacter(text, i + 1)) {
            safe += "@&#8203;"; // Nobody is notified, which a backslash would not prevent.
        } else if (!inHtml && !withinWord &&
                   std::string_view("\\`*_[]|~#$").find(c) != std::string_view::npos) {
            safe += {'\\', c};
        } else {
            safe += c;
        }
    }
    return safe;
}

/// For text at the start of a line, where it could open a list, a quotation or a code block.
std::string escapedLine(std::string_view raw) {
    std::string text = escaped(raw);
    text.erase(0, text.find_first_not_of(' '));
    const size_t mark = text.find_first_not_of("0123456789");
    if (mark != std::string::npos &&
        std::string_view(mark == 0 ? "-+>=" : ".)").find(text[mark]) != std::string_view::npos) {
        text.insert(mark, "\\");
    }
    return text;
}

std::string cellText(const Cell& cell, Column::Kind kind) {
    if (kind == Column::Kind::Code && !cell.text.empty() &&
        cell.text.find_first_of("`|") == std::string::npos) {
        return "`" + elided(cell.text, longestText) + "`";
    }
    const bool stands = (cell.tone == Tone::Bad || cell.tone == Tone::Good) && !cell.text.empty();
    return stands ? "**" + escaped(cell.text) + "**" : escaped(cell.text);
}

std::string rowsText(const Table& table, size_t first, size_t end) {
    std::string text;
    std::string rule;
    for (const Column& column : table.columns) {
        text += "| " + escaped(column.title) + " ";
        rule += column.kind == Column::Kind::Number ? "|--:" : "|:--";
    }
    text += "|\n" + rule + "|\n";
    for (size_t row = first; row < end; ++row) {
        for (size_t column = 0; column < table.columns.size(); ++column) {
            text += "| " + cellText(table.rows[row].at(column), table.columns[column].kind) + " ";
        }
        text += "|\n";
    }
    return text + "\n";
}

std::string folded(std::string_view title, const std::string& body) {
    return "<details><summary>" + escaped(title, true) + "</summary>\n\n" + body + "</details>\n\n";
}

std::string leftOut(size_t count, std::string_view noun) {
    return count == 0
               ? ""
               : countText(count, noun) + " did not fit in a comment: `--all` lists them.\n\n";
}

struct BlockWriter {
    size_t mostRows;
    bool isFolded;

    std::string operator()(const Paragraph& paragraph) const {
        const std::string text = escapedLine(paragraph.text);
        const bool stands = paragraph.tone == Tone::Bad || paragraph.tone == Tone::Good;
        return (stands ? "**" + text + "**" : text) + "\n\n";
    }

    std::string operator()(const Bullets& bullets) const {
        const size_t shown = std::min(bullets.items.size(), mostRows);
        std::string text;
        for (size_t i = 0; i < shown; ++i) {
            text += "- " + escapedLine(bullets.items[i]) + "\n";
        }
        return text + "\n" + leftOut(bullets.items.size() - shown, "more item");
    }

    std::string operator()(const Table& table) const {
        const size_t shown = std::min(table.rows.size(), mostRows);
        const std::string rest = leftOut(table.rows.size() - shown, "more row");
        if (isFolded || shown <= mostOpenRows + 5) {
            return rowsText(table, 0, shown) + rest;
        }
        return rowsText(table, 0, mostOpenRows) +
               folded(countText(table.rows.size() - mostOpenRows, "more row"),
                      rowsText(table, mostOpenRows, shown) + rest);
    }

    std::string operator()(const Chart&) const { return ""; }
};

struct RowLimits {
    size_t open = SIZE_MAX;
    size_t folded = SIZE_MAX;
};

/// The title, then each section.
std::vector<std::string> partsOf(const Document& document, RowLimits limits) {
    std::vector<std::string> parts{
        document.title.empty() ? "" : "### " + escaped(document.title) + "\n\n"};
    for (const Section& section : document.sections) {
        const BlockWriter writer{section.folded ? limits.folded : limits.open, section.folded};
        std::string body;
        for (const Block& block : section.blocks) {
            body += std::visit(writer, block);
        }
        if (!body.empty()) {
            parts.push_back(section.folded ? folded(section.title, body)
                            : section.title.empty()
                                ? body
                                : "#### " + escaped(section.title) + "\n\n" + body);
        }
    }
    return parts;
}

size_t sizeOf(const std::vector<std::string>& parts) {
    size_t size = 0;
    for (const std::string& part : parts) {
        size += part.size();
    }
    return size;
}

/// Gives up rows of detail first, then rows of what is open, and then the last sections.
std::vector<std::string> partsThatFit(const Document& document) {
    constexpr size_t fewestRows = 10;
    RowLimits limits{2000, 2000};
    auto parts = partsOf(document, limits);
    while (sizeOf(parts) > commentBytes && limits.open > fewestRows) {
        size_t& limit = limits.folded > fewestRows ? limits.folded : limits.open;
        limit = limit * 4 / 5;
        parts = partsOf(document, limits);
    }
    size_t fitting = 0;
    for (size_t size = 0;
         fitting < parts.size() && (size += parts[fitting].size()) <= commentBytes;) {
        ++fitting;
    }
    const std::string rest = leftOut(parts.size() - fitting, "more section");
    parts.resize(fitting);
    parts.push_back(rest);
    return parts;
}

} // namespace

void writeMarkdown(const Output& output, const Document& document) {
    for (const std::string& part : output.all ? partsOf(document, {}) : partsThatFit(document)) {
        output.stream << part;
    }
}

} // namespace opscope
