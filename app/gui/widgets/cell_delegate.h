#pragma once

#include "app/gui/widgets/table_model.h"

#include <QAbstractItemDelegate>

namespace opscope {

/// Draws text, in-cell bars and signed interval bars, in colours that survive selection.
class CellDelegate : public QAbstractItemDelegate {
public:
    static constexpr int padding = 6;
    /// The width of a level of a tree, and of its arrow.
    static constexpr int indent = 14;

    explicit CellDelegate(TableModel* model) : QAbstractItemDelegate(model), m_model(*model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    /// Up to the text, so with the arrow.
    int indentOf(const QModelIndex& index) const;

    const TableModel& m_model;
};

} // namespace opscope
