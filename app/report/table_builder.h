#pragma once

#include "app/report/tables.h"
#include "app/report/text.h"

#include <fmt/core.h>

namespace opscope {

inline Column withBar(Column column) {
    column.bar = true;
    return column;
}

inline Column asDetail(Column column) {
    column.detail = true;
    return column;
}

inline Column sortOnly(Column column) {
    column.sortOnly = true;
    return column;
}

/// Keeps each column's title next to the code that fills it.
class SourceBuilder {
    using enum Column::Kind;

public:
    using CellAt = std::function<Cell(size_t row)>;

    void add(Column column, CellAt cell) {
        m_columns.push_back(std::move(column));
        m_cells.push_back(std::move(cell));
    }

    void addKey(const std::function<const ResultKey&(size_t row)>& keyAt) {
        add({"Case", Code, "The op and its parameters"},
            [=](size_t row) { return Cell{keyAt(row).caseText}; });
        add({"Backend", Text, "The device that ran it"},
            [=](size_t row) { return Cell{keyAt(row).backend}; });
        add({"Threads", Number, "CPU threads"},
            [=](size_t row) { return countCell(keyAt(row).threads); });
    }

    void addInterval(const std::function<std::optional<Interval>(size_t row)>& intervalAt) {
        add(sortOnly({"Interval", Number, "The confidence interval of the change; sorts by width"}),
            [=](size_t row) {
                const auto interval = intervalAt(row);
                return interval ? Cell{intervalText(interval), interval->high / interval->low,
                                       Tone::Muted}
                                : Cell{};
            });
    }

    TableSource finish(size_t rows) {
        return {
            std::move(m_columns), rows,
            [cells = std::move(m_cells)](size_t row, size_t column) { return cells[column](row); }};
    }

private:
    std::vector<Column> m_columns;
    std::vector<CellAt> m_cells;
};

inline Cell numberCell(std::optional<double> value, std::string (*text)(std::optional<double>)) {
    return {text(value), value};
}

inline std::string twoPlaces(std::optional<double> value) {
    return value ? fmt::format("{:.2f}", *value) : "";
}

inline std::string secondsText(std::optional<double> seconds) {
    return seconds ? timeText(*seconds * 1e6) : "";
}

} // namespace opscope
