#pragma once

#include "app/gui/widgets/chart_painter.h"

#include <QWidget>

namespace opscope {

/// A chart with tooltips. Dragging zooms in, and a double click zooms out.
class ChartView : public QWidget {
public:
    ChartView();

    /// `ifEmpty` stands in for a chart that has no series.
    void setChart(Chart chart, const QString& ifEmpty);
    const Chart& chart() const { return m_chart; }
    /// Asks for a file name.
    void save();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void zoomTo(const QRectF& area);

    Chart m_chart;
    QString m_ifEmpty;
    std::unique_ptr<ChartPainter> m_painter; ///< Null where there is nothing to draw.
    QRectF m_dragged;
};

} // namespace opscope
