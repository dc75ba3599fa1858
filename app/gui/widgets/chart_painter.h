#pragma once

#include "app/gui/widgets/theme.h"
#include "app/report/chart.h"

#include <QRectF>
#include <memory>

class QPainter;

namespace opscope {

/// Draws a chart on any paint device. This is the only user of Qt Charts. GUI thread only.
class ChartPainter {
public:
    ChartPainter(Chart chart, const Theme& theme);
    ~ChartPainter();

    /// `area` is in pixels of 1/96 inch.
    void paint(QPainter& painter, const QRectF& area);

    // These refer to where the chart was last painted.
    const Point* pointNear(QPointF position) const;
    QRectF plotArea() const;
    /// An empty area shows the whole chart again.
    void zoomTo(const QRectF& area);

private:
    class Plot;

    Chart m_chart;
    const Theme& m_theme;
    std::unique_ptr<Plot> m_plot;
};

} // namespace opscope
