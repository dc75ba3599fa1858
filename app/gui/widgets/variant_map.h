#pragma once

#include "app/report/variants.h"

#include <QAbstractScrollArea>

namespace opscope {

/// A grid whose cells darken with their ratio. Its labels stay in sight while it scrolls.
class VariantMap : public QAbstractScrollArea {
public:
    VariantMap();

    void setGrid(HeatGrid grid);
    const HeatGrid& grid() const { return m_grid; }
    void mark(size_t row);
    /// In the viewport.
    QRect rectOf(size_t row, size_t column) const;

    std::function<void(size_t row, size_t column)> picked;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    void arrange();
    /// Row and column.
    std::optional<std::pair<size_t, size_t>> cellAt(QPoint point) const;

    HeatGrid m_grid;
    size_t m_marked = 0;
    QPoint m_corner; ///< Where the labels end and the cells begin.
    QSize m_cell;
};

} // namespace opscope
