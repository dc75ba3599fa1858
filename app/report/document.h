#pragma once

// What a command has to say, apart from how it is written out.

#include "app/report/chart.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace opscope {

struct Cell {
    std::string text;
    std::optional<double> number; ///< The value behind the text, for sorting.
    Tone tone = Tone::Plain;
};

struct Column {
    enum class Kind { Text, Number, Code };
    std::string title;
    Kind kind = Kind::Text;
    std::string help;      ///< One line on what the column means.
    bool aside = false;    ///< Sentences, which a narrow page puts beneath their row.
    bool bar = false;      ///< Worth drawing as a bar against the column's largest number.
    bool detail = false;   ///< Hidden until chosen, and left out of documents.
    bool sortOnly = false; ///< Its numbers only order the rows; its text is the value.
};

struct Table {
    std::vector<Column> columns;
    std::vector<std::vector<Cell>> rows;
};

struct Paragraph {
    std::string text;
    Tone tone = Tone::Plain;
};

struct Bullets {
    std::vector<std::string> items;
};

/// Formats that cannot draw leave charts out.
using Block = std::variant<Paragraph, Bullets, Table, Chart>;

struct Section {
    std::string title;
    std::vector<Block> blocks;
    bool folded = false; ///< Detail that a reader opens on request.
};

/// All strings are plain text. Each writer escapes them for its format.
struct Document {
    std::string title;
    std::vector<Section> sections;
};

} // namespace opscope
