#include "app/gui/widgets/table_model.h"

#include "app/gui/widgets/theme.h"
#include "app/report/table_source.h"
#include "db/analysis/case_text.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace opscope {
namespace {

TableModel::ColumnFacts survey(const TableContent& content, size_t column) {
    TableModel::ColumnFacts facts;
    if (content.drawsChange(column)) {
        for (const size_t row : content.rows) {
            if (const auto ratio = content.change->of(row).ratio; ratio > 0) {
                facts = {true, std::max(facts.largest, std::abs(std::log(*ratio)))};
            }
        }
        return facts;
    }
    for (const size_t row : content.rows) {
        const Cell cell = content.source.cell(row, column);
        facts.used = facts.used || !cell.text.empty();
        facts.largest = std::max(facts.largest, cell.number.value_or(0));
        if (facts.used && !content.source.columns[column].bar) {
            break;
        }
    }
    return facts;
}

template <typename Key>
void appendSorted(std::vector<size_t>& rows, std::vector<std::pair<Key, size_t>> keyed,
                  bool descending) {
    std::ranges::stable_sort(keyed, [descending](const auto& a, const auto& b) {
        return descending ? b.first < a.first : a.first < b.first;
    });
    for (const auto& [key, row] : keyed) {
        rows.push_back(row);
    }
}

std::vector<size_t> sortedRows(const TableContent& content, size_t column, bool descending) {
    std::vector<std::pair<double, size_t>> numbers;
    std::vector<std::pair<std::string, size_t>> texts;
    std::vector<size_t> unknown;
    for (const size_t row : content.rows) {
        const Cell cell = content.drawsChange(column)
                              ? Cell{.number = content.change->of(row).ratio}
                              : content.source.cell(row, column);
        if (cell.number && !std::isnan(*cell.number)) {
            numbers.emplace_back(*cell.number, row);
        } else if (!cell.text.empty()) {
            texts.emplace_back(naturalKey(cell.text), row);
        } else {
            unknown.push_back(row);
        }
    }
    std::vector<size_t> rows;
    appendSorted(rows, std::move(numbers), descending);
    appendSorted(rows, std::move(texts), descending);
    rows.insert(rows.end(), unknown.begin(), unknown.end());
    return rows;
}

/// Puts each row beneath its parent, if that is among them, and leaves out what is folded away.
std::vector<TableModel::TreePlace> nest(const TableContent& content, const std::set<size_t>& folded,
                                        std::vector<size_t>& rows) {
    const std::set present(rows.begin(), rows.end());
    std::set<size_t> placed;
    std::map<std::optional<size_t>, std::vector<size_t>> children;
    for (std::optional<size_t> row : rows) {
        while (row && placed.insert(*row).second) {
            auto parent = content.parentOf(*row);
            parent = parent && present.contains(*parent) ? parent : std::nullopt;
            children[parent].push_back(*row);
            row = parent;
        }
    }
    rows.clear();
    std::vector<TableModel::TreePlace> places;
    std::vector<std::pair<size_t, int>> open;
    const auto openChildren = [&](std::optional<size_t> parent, int depth) {
        for (const size_t child : children[parent] | std::views::reverse) {
            open.emplace_back(child, depth);
        }
    };
    for (openChildren({}, 0); !open.empty();) {
        const auto [row, depth] = open.back();
        open.pop_back();
        rows.push_back(row);
        places.push_back({depth, !children[row].empty(), folded.contains(row)});
        if (!folded.contains(row)) {
            openChildren(row, depth + 1);
        }
    }
    return places;
}

QVariant alignmentOf(const Column& column) {
    const auto side = column.kind == Column::Kind::Number ? Qt::AlignRight : Qt::AlignLeft;
    return (side | Qt::AlignVCenter).toInt();
}

} // namespace

TableContent contentOf(Table table) {
    TableContent content{sourceOf(std::move(table))};
    content.rows = allRows(content.source);
    return content;
}

TableSource hiding(TableSource source, const std::vector<std::string>& titles) {
    for (Column& column : source.columns) {
        column.detail |= std::ranges::count(titles, column.title) > 0;
    }
    return source;
}

void TableModel::setContent(TableContent content) {
    if (content.owner != m_wanted->owner) {
        m_folded.clear();
    }
    m_wanted = std::make_shared<const TableContent>(std::move(content));
    arrange();
}

void TableModel::setFolded(int row, bool isFolded) {
    if (isFolded) {
        m_folded.insert(m_rows[row]);
    } else {
        m_folded.erase(m_rows[row]);
    }
    arrange();
}

void TableModel::sort(int column, Qt::SortOrder order) {
    m_sortColumn = column;
    m_sortOrder = order;
    arrange();
}

void TableModel::arrange() {
    m_arranging.start([this, content = m_wanted, sortColumn = m_sortColumn, folded = m_folded,
                       descending = m_sortOrder == Qt::DescendingOrder,
                       facts = m_wanted == m_shown ? m_facts : decltype(m_facts){}]() mutable {
        const size_t columns = content->source.columns.size();
        while (facts.size() < columns) {
            facts.push_back(survey(*content, facts.size()));
        }
        const bool sorted = sortColumn >= 0 && std::cmp_less(sortColumn, columns);
        auto rows = sorted ? sortedRows(*content, sortColumn, descending) : content->rows;
        const auto places =
            content->parentOf ? nest(*content, folded, rows) : std::vector<TreePlace>();
        return [this, content, facts, places, rows = std::move(rows)]() mutable {
            beginResetModel();
            m_shown = content;
            m_facts = facts;
            m_places = places;
            m_rows = std::move(rows);
            endResetModel();
        };
    });
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_shown->source.columns.size());
}

Cell TableModel::cellAt(const QModelIndex& index) const {
    return m_shown->source.cell(m_rows[index.row()], index.column());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    switch (role) {
    case Qt::DisplayRole:
        return shown(cellAt(index).text);
    case Qt::ToolTipRole:
        return tooltipOf(cellAt(index).text);
    case Qt::ForegroundRole:
        return Theme::current().colourOf(cellAt(index).tone);
    case Qt::TextAlignmentRole:
        return alignmentOf(m_shown->source.columns[index.column()]);
    default:
        return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
        return {};
    }
    const Column& column = m_shown->source.columns[section];
    const bool bars = m_shown->drawsChange(section);
    switch (role) {
    case Qt::DisplayRole:
        return bars ? "Faster · Slower" : shown(column.title);
    case Qt::ToolTipRole:
        return tooltipOf(column.help);
    case Qt::TextAlignmentRole:
        return bars ? Qt::Alignment(Qt::AlignCenter).toInt() : alignmentOf(column);
    default:
        return {};
    }
}

} // namespace opscope
