#include "app/report/text.h"
#include "app/report/writers.h"

#include <algorithm>
#include <ostream>

namespace opscope {
namespace {

constexpr size_t proseWidth = 100;
constexpr size_t tableWidth = 120;
constexpr size_t narrowestWrapped = 30;
constexpr std::string_view gap = "  ";

/// Breaks printable text at spaces only, so that a case or a path can still be copied.
std::vector<std::string> wrapped(std::string_view text, size_t width) {
    if (text.size() <= width) {
        return {std::string(text)};
    }
    std::vector<std::string> lines(1);
    size_t used = 0;
    while (!text.empty()) {
        const std::string_view word = text.substr(0, text.find(' '));
        text.remove_prefix(std::min(text.size(), word.size() + 1));
        if (used > 0 && used + 1 + widthOf(word) > width) {
            lines.emplace_back();
            used = 0;
        }
        lines.back().append(used > 0 ? " " : "").append(word);
        used += (used > 0 ? 1 : 0) + widthOf(word);
    }
    return lines;
}

struct Placed {
    size_t column = 0;
    size_t width = 0;
};

/// Long names go last, where they push nothing else out of line.
std::vector<Placed> layOut(const Table& table) {
    std::vector<Placed> places;
    for (size_t column = 0; column < table.columns.size(); ++column) {
        if (table.columns[column].aside) {
            continue;
        }
        size_t width = widthOf(printable(table.columns[column].title));
        for (const auto& row : table.rows) {
            width = std::max(width, widthOf(printable(row.at(column).text)));
        }
        places.push_back({column, width});
    }
    const auto kindOf = [&](const Placed& place) { return table.columns[place.column].kind; };
    std::ranges::stable_partition(places, [&](const Placed& place) {
        return kindOf(place) != Column::Kind::Code || place.width <= narrowestWrapped;
    });

    const auto totalWith = [&](size_t textLimit) {
        size_t total = 0;
        for (const Placed& place : places) {
            const bool wraps = kindOf(place) == Column::Kind::Text;
            total += gap.size() + (wraps ? std::min(place.width, textLimit) : place.width);
        }
        return total;
    };
    size_t limit = tableWidth;
    while (limit > narrowestWrapped && totalWith(limit) > tableWidth) {
        --limit;
    }
    for (Placed& place : places) {
        if (kindOf(place) == Column::Kind::Text) {
            place.width = std::min(place.width, limit);
        }
    }
    return places;
}

class Terminal {
public:
    explicit Terminal(const Output& output) : m_output(output) {}

    void write(const Document& document) {
        bool first = true;
        heading(document.title);
        for (const Section& section : document.sections) {
            if (std::ranges::all_of(section.blocks, isChart)) {
                continue;
            }
            if (!first || (!document.title.empty() && !section.title.empty())) {
                m_output.stream << '\n';
            }
            first = false;
            heading(section.title);
            m_indent = section.title.empty() ? "" : gap;
            for (const Block& block : section.blocks) {
                std::visit(*this, block);
            }
        }
    }

    void operator()(const Paragraph& paragraph) const {
        for (const std::string& text : wrapped(printable(paragraph.text), proseWidth)) {
            line(painted(text, styleOf(paragraph.tone)));
        }
    }

    void operator()(const Bullets& bullets) const {
        for (const std::string& item : bullets.items) {
            const char* mark = "- ";
            for (const std::string& text : wrapped(printable(item), proseWidth - 4)) {
                line(mark + text);
                mark = "  ";
            }
        }
    }

    void operator()(const Table& table) const {
        const std::vector<Placed> places = layOut(table);
        std::vector<Cell> titles;
        titles.reserve(table.columns.size());
        for (const Column& column : table.columns) {
            titles.push_back({column.aside ? "" : column.title, {}, Tone::Muted});
        }
        row(table, places, titles);
        for (const auto& cells : table.rows) {
            row(table, places, cells);
        }
    }

    void operator()(const Chart&) const {}

private:
    static bool isChart(const Block& block) { return std::holds_alternative<Chart>(block); }

    static std::string_view styleOf(Tone tone) {
        return tone == Tone::Bad     ? "31"
               : tone == Tone::Good  ? "32"
               : tone == Tone::Muted ? "2"
                                     : "";
    }

    std::string painted(const std::string& text, std::string_view style) const {
        if (!m_output.colour || style.empty() || text.empty()) {
            return text;
        }
        return "\033[" + std::string(style) + "m" + text + "\033[0m";
    }

    void heading(const std::string& title) const {
        if (!title.empty()) {
            m_output.stream << painted(printable(title), "1") << '\n';
        }
    }

    void line(std::string_view text) const {
        if (const size_t last = text.find_last_not_of(' '); last != std::string_view::npos) {
            m_output.stream << m_indent << text.substr(0, last + 1) << '\n';
        }
    }

    void row(const Table& table, const std::vector<Placed>& places,
             const std::vector<Cell>& cells) const {
        std::vector<std::string> lines;
        std::vector<size_t> used;
        size_t start = 0;
        for (const Placed& place : places) {
            const Cell& cell = cells[place.column];
            const Column::Kind kind = table.columns[place.column].kind;
            const auto parts =
                wrapped(printable(cell.text), kind == Column::Kind::Text ? place.width : SIZE_MAX);
            lines.resize(std::max(lines.size(), parts.size()));
            used.resize(lines.size());
            for (size_t i = 0; i < parts.size(); ++i) {
                const size_t width = widthOf(parts[i]);
                const size_t wanted =
                    start + (kind == Column::Kind::Number ? place.width - width : 0);
                const size_t at = std::max(wanted, used[i] == 0 ? 0 : used[i] + gap.size());
                lines[i].append(at - used[i], ' ').append(painted(parts[i], styleOf(cell.tone)));
                used[i] = at + width;
            }
            start += place.width + gap.size();
        }
        for (const std::string& text : lines) {
            line(text);
        }
        for (size_t column = 0; column < table.columns.size(); ++column) {
            if (table.columns[column].aside) {
                for (const std::string& text : wrapped(printable(cells[column].text), proseWidth)) {
                    line("    " + painted(text, styleOf(Tone::Muted)));
                }
            }
        }
    }

    const Output& m_output;
    std::string_view m_indent;
};

} // namespace

void writeTerminal(const Output& output, const Document& document) {
    Terminal(output).write(document);
}

} // namespace opscope
