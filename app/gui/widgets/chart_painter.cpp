#include "app/gui/widgets/chart_painter.h"

#include <QAreaSeries>
#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QGuiApplication>
#include <QLineSeries>
#include <QPainter>
#include <QScatterSeries>
#include <cmath>
#include <set>

namespace opscope {
namespace {

constexpr double inset = 10;
constexpr double legendRow = 17;
constexpr double swatchWidth = 20;
/// Each marker is a graphics item, so more than this many are thinned to one per grid cell.
constexpr qsizetype manyMarkers = 400;
constexpr double gridCells = 70;

QFont fontOf(int pixels, bool bold = false) {
    QFont font = QGuiApplication::font();
    font.setPixelSize(pixels);
    font.setBold(bold);
    // Hinted glyphs are spaced for a screen, and look uneven in PDF and SVG.
    font.setHintingPreference(QFont::PreferVerticalHinting);
    return font;
}

/// Qt's logarithmic axis takes no custom ticks, so logarithms are plotted on a linear one.
double placed(const Axis& axis, double value) { return axis.logarithmic ? std::log(value) : value; }

QColor seriesColour(const Series& series) { return {colourOf(series).c_str()}; }

QPen penOf(const Series& series) {
    return {seriesColour(series), series.dashed ? 1.5 : 2.0,
            series.dashed ? Qt::DashLine : Qt::SolidLine};
}

/// Centred on the origin, and one unit across.
QPainterPath shapeOf(Symbol symbol) {
    QPainterPath path;
    if (symbol == Symbol::Square) {
        path.addRect(-0.45, -0.45, 0.9, 0.9);
    } else if (symbol == Symbol::Triangle) {
        path.addPolygon(QList<QPointF>{{0, -0.55}, {0.55, 0.45}, {-0.55, 0.45}});
    } else if (symbol == Symbol::Diamond) {
        path.addPolygon(QList<QPointF>{{0, -0.6}, {0.6, 0}, {0, 0.6}, {-0.6, 0}});
    } else {
        path.addEllipse({0, 0}, 0.5, 0.5);
    }
    return path;
}

void paintSwatch(QPainter& painter, const Series& series, QPointF centre) {
    if (series.kind == Series::Kind::Bars) {
        painter.fillRect(QRectF(centre - QPointF(5, 5), QSizeF(10, 10)), seriesColour(series));
        return;
    }
    if (series.kind == Series::Kind::Line) {
        painter.setPen(penOf(series));
        painter.drawLine(centre - QPointF(8, 0), centre + QPointF(8, 0));
    }
    if (series.kind == Series::Kind::Scatter || series.symbol != Symbol::None) {
        const QTransform place(8, 0, 0, 8, centre.x(), centre.y());
        painter.fillPath(place.map(shapeOf(series.symbol)), seriesColour(series));
    }
}

/// On up to two lines, since a title is often a whole case. Returns the height used.
double paintTitle(QPainter& painter, const Chart& chart, const Theme& theme, const QRectF& area) {
    painter.setFont(fontOf(12, true));
    painter.setPen(theme.text);
    const QFontMetricsF metrics(painter.font());
    QString title = metrics.elidedText(shown(chart.title), Qt::ElideMiddle, 1.7 * area.width());
    if (metrics.horizontalAdvance(title) > area.width()) {
        const qsizetype fitting =
            metrics.elidedText(title, Qt::ElideRight, area.width()).size() - 1;
        const qsizetype pause =
            std::max(title.lastIndexOf(',', fitting), title.lastIndexOf(' ', fitting));
        title.insert(pause > fitting * 3 / 4 ? pause + 1 : fitting, '\n');
    }
    QRectF used;
    painter.drawText(area, Qt::AlignTop, title, &used);
    return used.height() + 3;
}

/// Qt's legend cuts names short rather than wrap. Returns the height used.
double paintLegend(QPainter& painter, const Chart& chart, const Theme& theme, const QRectF& area) {
    painter.setFont(fontOf(11));
    const QFontMetricsF metrics(painter.font());
    QPointF at = area.topLeft();
    for (const Series& series : chart.series) {
        if (series.name.empty()) {
            continue;
        }
        const QString name =
            metrics.elidedText(shown(series.name), Qt::ElideMiddle, area.width() - swatchWidth);
        const double width = swatchWidth + metrics.horizontalAdvance(name);
        if (at.x() > area.left() && at.x() + width > area.right()) {
            at = {area.left(), at.y() + legendRow};
        }
        paintSwatch(painter, series, at + QPointF(8, legendRow / 2));
        painter.setPen(theme.text);
        painter.drawText(QRectF(at + QPointF(swatchWidth, 0), QSizeF(width, legendRow)),
                         Qt::AlignVCenter, name);
        at.rx() += width + 12;
    }
    return at == area.topLeft() ? 0 : at.y() + legendRow - area.top();
}

} // namespace

/// The axes and series.
class ChartPainter::Plot {
public:
    Plot(const Chart& chart, const Theme& theme) : m_chart(chart), m_theme(theme) {
        m_scene.addItem(m_item);
        m_item->legend()->hide();
        m_item->setBackgroundVisible(false);
        m_item->layout()->setContentsMargins(0, 0, 0, 0);
        m_item->setMargins({0, 8, 16, 0});
        m_x = addAxis(chart.x, Qt::AlignBottom);
        m_y = addAxis(chart.y, Qt::AlignLeft);
        for (const Series& series : chart.series) {
            addSeries(series);
        }
        const QPen reference(theme.muted, 1, Qt::DashLine);
        for (const double x : chart.x.references) {
            addLine({place(x, chart.y.min), place(x, chart.y.max)}, reference);
        }
        for (const double y : chart.y.references) {
            addLine({place(chart.x.min, y), place(chart.x.max, y)}, reference);
        }
        zoomTo({});
    }

    void paint(QPainter& painter, const QRectF& area) {
        m_origin = area.topLeft();
        const QRectF local({0, 0}, area.size());
        m_x->setLabelsAngle(labelsFit(area.width() - 70) ? 0 : -60);
        m_item->setGeometry(local);
        m_item->layout()->activate();
        m_scene.render(&painter, area, local);
    }

    QRectF area() const { return m_item->plotArea().translated(m_origin); }

    QPointF positionOf(double x, double y) const {
        const QPointF value = place(x, y);
        const QRectF box = area();
        return {box.left() + box.width() * (value.x() - m_x->min()) / (m_x->max() - m_x->min()),
                box.bottom() - box.height() * (value.y() - m_y->min()) / (m_y->max() - m_y->min())};
    }

    void zoomTo(const QRectF& part) {
        const bool whole = part.isEmpty();
        const QPointF low = whole ? place(m_chart.x.min, m_chart.y.min)
                                  : m_item->mapToValue(part.bottomLeft() - m_origin);
        const QPointF high = whole ? place(m_chart.x.max, m_chart.y.max)
                                   : m_item->mapToValue(part.topRight() - m_origin);
        m_x->setRange(low.x(), high.x());
        m_y->setRange(low.y(), high.y());
    }

private:
    QPointF place(double x, double y) const { return {placed(m_chart.x, x), placed(m_chart.y, y)}; }

    bool labelsFit(double width) const {
        const QFontMetricsF metrics(m_x->labelsFont());
        double taken = -HUGE_VAL;
        for (const Tick& tick : m_chart.x.ticks) {
            const double centre = width * placed(m_chart.x, tick.value) / (m_x->max() - m_x->min());
            const double half = metrics.horizontalAdvance(shown(tick.label)) / 2 + 2;
            if (centre - half < taken) {
                return false;
            }
            taken = centre + half;
        }
        return true;
    }

    QCategoryAxis* addAxis(const Axis& axis, Qt::Alignment side) {
        auto* drawn = new QCategoryAxis;
        drawn->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
        drawn->setStartValue(placed(axis, axis.min) - 1);
        for (const Tick& tick : axis.ticks) {
            drawn->append(escaped(tick.label), placed(axis, tick.value));
        }
        drawn->setTruncateLabels(false);
        drawn->setTitleText(escaped(axis.title));
        drawn->setTitleFont(fontOf(11));
        drawn->setTitleBrush(m_theme.muted);
        drawn->setLabelsFont(fontOf(11));
        drawn->setLabelsBrush(m_theme.muted);
        drawn->setLinePen(QPen(m_theme.line));
        drawn->setGridLinePen(QPen(m_theme.line, 0.6));
        m_item->addAxis(drawn, side);
        return drawn;
    }

    void attach(QAbstractSeries* series) {
        m_item->addSeries(series);
        series->attachAxis(m_x);
        series->attachAxis(m_y);
    }

    void addLine(const QList<QPointF>& points, const QPen& pen) {
        auto* line = new QLineSeries;
        line->replace(points);
        line->setPen(pen);
        attach(line);
    }

    void addMarkers(QList<QPointF> points, const Series& series) {
        const bool crowded = points.size() > 40;
        if (points.size() > manyMarkers) {
            const QPointF span =
                place(m_chart.x.max, m_chart.y.max) - place(m_chart.x.min, m_chart.y.min);
            std::set<std::pair<long, long>> cells;
            points.removeIf([&](QPointF point) {
                return !cells
                            .emplace(std::lround(point.x() / span.x() * gridCells),
                                     std::lround(point.y() / span.y() * gridCells))
                            .second;
            });
        }
        auto* markers = new QScatterSeries;
        markers->setMarkerShape(
            series.symbol == Symbol::Square     ? QScatterSeries::MarkerShapeRectangle
            : series.symbol == Symbol::Triangle ? QScatterSeries::MarkerShapeTriangle
            : series.symbol == Symbol::Diamond  ? QScatterSeries::MarkerShapeRotatedRectangle
                                                : QScatterSeries::MarkerShapeCircle);
        markers->setMarkerSize(crowded ? 5 : 7);
        markers->setPen(QPen(seriesColour(series), 0.1));
        markers->setBrush(seriesColour(series));
        markers->replace(points);
        attach(markers);
    }

    /// Qt's bar series need an axis of categories, so bars are the area between two stepped lines.
    void addBars(const Series& series) {
        QList<QPointF> tops;
        QList<QPointF> bases;
        for (const Point& point : series.points) {
            const double left = point.x - series.barWidth / 2;
            const double right = point.x + series.barWidth / 2;
            tops << place(left, point.base) << place(left, point.y) << place(right, point.y)
                 << place(right, point.base);
            bases << place(left, point.base) << place(right, point.base);
        }
        auto* bars = new QAreaSeries;
        auto* upper = new QLineSeries(bars);
        auto* lower = new QLineSeries(bars);
        upper->replace(tops);
        lower->replace(bases);
        bars->setUpperSeries(upper);
        bars->setLowerSeries(lower);
        bars->setPen(Qt::NoPen);
        bars->setBrush(seriesColour(series));
        attach(bars);
    }

    void addSeries(const Series& series) {
        if (series.kind == Series::Kind::Bars) {
            addBars(series);
            return;
        }
        QList<QPointF> points;
        for (const Point& point : series.points) {
            points << place(point.x, point.y);
        }
        if (series.kind == Series::Kind::Line) {
            addLine(points, penOf(series));
        }
        if (series.kind == Series::Kind::Scatter || series.symbol != Symbol::None) {
            addMarkers(points, series);
        }
    }

    const Chart& m_chart;
    const Theme& m_theme;
    QGraphicsScene m_scene;
    QChart* m_item = new QChart; ///< The scene owns it.
    QCategoryAxis* m_x = nullptr;
    QCategoryAxis* m_y = nullptr;
    QPointF m_origin;
};

ChartPainter::ChartPainter(Chart chart, const Theme& theme)
    : m_chart(std::move(chart)), m_theme(theme), m_plot(std::make_unique<Plot>(m_chart, theme)) {}

ChartPainter::~ChartPainter() = default;

void ChartPainter::paint(QPainter& painter, const QRectF& area) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(area, m_theme.surface);
    QRectF rest = area.adjusted(inset, inset - 2, -inset, -2);
    rest.setTop(rest.top() + paintTitle(painter, m_chart, m_theme, rest));
    rest.setTop(rest.top() + paintLegend(painter, m_chart, m_theme, rest));
    m_plot->paint(painter, rest.adjusted(4 - inset, 0, inset - 2, 0));
    painter.restore();
}

const Point* ChartPainter::pointNear(QPointF position) const {
    const Point* nearest = nullptr;
    double reach = 12;
    for (const Series& series : m_chart.series) {
        for (const Point& point : series.points) {
            double distance = QLineF(position, m_plot->positionOf(point.x, point.y)).length();
            if (series.kind == Series::Kind::Bars &&
                QRectF(m_plot->positionOf(point.x - series.barWidth / 2, point.y),
                       m_plot->positionOf(point.x + series.barWidth / 2, point.base))
                    .contains(position)) {
                distance = 0;
            }
            if (distance < reach && !point.label.empty()) {
                reach = distance;
                nearest = &point;
            }
        }
    }
    return nearest;
}

QRectF ChartPainter::plotArea() const { return m_plot->area(); }

void ChartPainter::zoomTo(const QRectF& area) { m_plot->zoomTo(area); }

} // namespace opscope
