#pragma once

#include "app/gui/state/job.h"
#include "app/report/tables.h"

#include <QAbstractTableModel>
#include <set>

namespace opscope {

struct ChangeBar {
    std::optional<double> ratio;
    std::optional<Interval> interval;
    Tone tone = Tone::Plain;
};

/// A column that is drawn as a signed bar with its interval.
struct ChangeColumn {
    size_t column = 0;
    double tolerance = 0;
    std::function<ChangeBar(size_t row)> of;
};

struct TableContent {
    TableSource source;
    std::shared_ptr<const void> owner; ///< Keeps alive what the source refers to.
    std::vector<size_t> rows;          ///< The source's rows to show, in their unsorted order.
    std::optional<ChangeColumn> change;
    /// Makes it a tree. A nest stands where its first row would.
    std::function<std::optional<size_t>(size_t row)> parentOf;

    bool drawsChange(size_t column) const { return change && change->column == column; }
};

/// Every row of a table that is already made.
TableContent contentOf(Table table);

/// Leaves the columns with these titles to the column chooser.
TableSource hiding(TableSource source, const std::vector<std::string>& titles);

/// Cells are made as they are drawn, and rows are sorted in the background, so that size costs the
/// GUI thread nothing. Each change is one reset.
class TableModel : public QAbstractTableModel {
public:
    struct ColumnFacts {
        bool used = false;  ///< Some row has a value.
        double largest = 0; ///< What a full bar stands for.
    };

    struct TreePlace {
        int depth = 0;
        bool hasChildren = false;
        bool isFolded = false;
    };

    using QAbstractTableModel::QAbstractTableModel;

    void setContent(TableContent content);
    /// Unknown values come last either way. Column -1 restores the content's own order.
    void sort(int column, Qt::SortOrder order) override;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

    const std::shared_ptr<const TableContent>& content() const { return m_shown; }
    /// The source's rows, in the order shown.
    const std::vector<size_t>& rows() const { return m_rows; }
    const ColumnFacts& factsOf(int column) const { return m_facts[column]; }
    Cell cellAt(const QModelIndex& index) const;
    /// Of a row as shown; null unless the content is a tree.
    const TreePlace* placeOf(int row) const { return m_places.empty() ? nullptr : &m_places[row]; }
    void setFolded(int row, bool isFolded);

private:
    void arrange();

    std::shared_ptr<const TableContent> m_shown = std::make_shared<TableContent>();
    std::shared_ptr<const TableContent> m_wanted = m_shown;
    std::vector<size_t> m_rows;
    std::vector<ColumnFacts> m_facts;
    std::vector<TreePlace> m_places;
    std::set<size_t> m_folded; ///< Rows of the source.
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    Job m_arranging;
};

} // namespace opscope
