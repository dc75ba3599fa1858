#pragma once

#include "app/gui/widgets/table_model.h"
#include "app/report/output.h"

#include <QTableView>
#include <map>

namespace opscope {

/// A sortable table with a column chooser, that copies as Markdown or CSV.
class TableView : public QTableView {
public:
    TableView();

    /// `ifEmpty` stands in for a table without rows.
    void setContent(TableContent content, const QString& ifEmpty);
    /// Highlights a row of the source, wherever sorting puts it.
    void mark(std::optional<size_t> row);
    std::optional<size_t> marked() const { return m_marked; }
    /// The rows and columns that are shown, in their order.
    void copy(Format format);
    /// Adds a tick box for each column.
    void fillColumnMenu(QMenu& menu);

    /// Called with the source's row when the user picks one.
    std::function<void(const TableContent&, size_t row)> picked;

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
    /// A tree folds on a click on its arrows, and on the left and right keys.
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void chooseColumns();
    void fitColumns();
    void showMark();

    TableModel* m_model = new TableModel(this);
    QString m_ifEmpty;
    std::optional<size_t> m_marked;
    bool m_marking = false;
    std::map<std::string, bool> m_chosenColumns; ///< By title: the user's own choices.
    std::vector<int> m_naturalWidths;
    Job m_copying;
};

} // namespace opscope
