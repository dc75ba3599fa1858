#include "app/gui/widgets/variant_map.h"

#include "app/gui/widgets/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

namespace opscope {
namespace {

constexpr int gap = 8;
/// Column labels rise at this angle, whose sine is a half.
constexpr int labelDegrees = 30;

void paintCell(QPainter& painter, const QRect& rect, const HeatCell& cell) {
    const Theme& theme = Theme::current();
    // Small losses matter most, so they get most of the range. Twice the time is the darkest.
    const double heat = cell.ratio ? std::sqrt(std::clamp(std::log2(*cell.ratio), 0.0, 1.0)) : 0;
    QColor colour = cell.isBest ? theme.good : (cell.ratio ? theme.bad : theme.muted);
    colour.setAlphaF(static_cast<float>(cell.isBest || !cell.ratio ? 0.35 : 0.04 + 0.66 * heat));
    painter.fillRect(rect.adjusted(0, 0, -1, -1), colour);
    painter.setPen(theme.text);
    const QString loss =
        cell.ratio ? QString::number(std::min(999.0, 100 * (*cell.ratio - 1)), 'f', 0) : "×";
    painter.drawText(rect, Qt::AlignCenter, cell.isBest ? "★" : loss);
    if (cell.isFramed) {
        painter.drawRect(rect.adjusted(0, 0, -2, -2));
    }
}

} // namespace

VariantMap::VariantMap() {
    setAccessibleName("Heat map");
    setFrameShape(NoFrame);
}

void VariantMap::setGrid(HeatGrid grid) {
    m_grid = std::move(grid);
    arrange();
}

void VariantMap::arrange() {
    const QFontMetrics metrics = fontMetrics();
    const auto widest = [&](const std::vector<std::string>& labels) {
        int width = 0;
        for (const std::string& label : labels) {
            width = std::max(width, metrics.horizontalAdvance(shown(label)));
        }
        return width;
    };
    const QSize room = viewport()->size();
    const auto columns = std::max(1, static_cast<int>(m_grid.columns.size()));
    m_corner = {std::min(widest(m_grid.rows) + 2 * gap, room.width() / 3),
                std::min(widest(m_grid.columns) / 2 + metrics.height() + gap, room.height() / 2)};
    const int overhang = m_corner.y() * 7 / 4;
    const int least = 2 * metrics.height();
    m_cell = {std::clamp((room.width() - m_corner.x() - overhang) / columns, least, 3 * least),
              metrics.height() + gap};
    const auto fit = [](QScrollBar* bar, int whole, int visible, int step) {
        bar->setRange(0, std::max(0, whole - visible));
        bar->setPageStep(visible);
        bar->setSingleStep(step);
    };
    fit(horizontalScrollBar(), columns * m_cell.width() + overhang, room.width() - m_corner.x(),
        m_cell.width());
    fit(verticalScrollBar(), static_cast<int>(m_grid.rows.size()) * m_cell.height(),
        room.height() - m_corner.y(), m_cell.height());
    viewport()->update();
}

void VariantMap::mark(size_t row) {
    m_marked = row;
    const QRect rect = rectOf(row, 0);
    const int above = std::min(0, rect.top() - m_corner.y());
    const int below = std::max(0, rect.bottom() + 1 - viewport()->height());
    verticalScrollBar()->setValue(verticalScrollBar()->value() + (above < 0 ? above : below));
    viewport()->update();
}

QRect VariantMap::rectOf(size_t row, size_t column) const {
    return {m_corner +
                QPoint(static_cast<int>(column) * m_cell.width() - horizontalScrollBar()->value(),
                       static_cast<int>(row) * m_cell.height() - verticalScrollBar()->value()),
            m_cell};
}

std::optional<std::pair<size_t, size_t>> VariantMap::cellAt(QPoint point) const {
    const QPoint within = point - rectOf(0, 0).topLeft();
    const size_t row = within.y() / m_cell.height();
    const size_t column = within.x() / m_cell.width();
    const bool isOnCell = point.x() >= m_corner.x() && point.y() >= m_corner.y() &&
                          row < m_grid.rows.size() && column < m_grid.columns.size();
    return isOnCell ? std::optional(std::pair(row, column)) : std::nullopt;
}

void VariantMap::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    const QRect all = viewport()->rect();
    QPainter painter(viewport());
    painter.fillRect(all, theme.surface);
    painter.setPen(theme.text);
    for (size_t column = 0; column < m_grid.columns.size(); ++column) {
        const int x = rectOf(0, column).center().x();
        if (x >= m_corner.x() && x < all.width()) {
            painter.translate(x, m_corner.y() - gap / 2.0);
            painter.rotate(-labelDegrees);
            painter.drawText(0, 0,
                             fontMetrics().elidedText(shown(m_grid.columns[column]),
                                                      Qt::ElideMiddle,
                                                      2 * (m_corner.y() - fontMetrics().height())));
            painter.resetTransform();
        }
    }
    for (size_t row = verticalScrollBar()->value() / m_cell.height();
         row < m_grid.rows.size() && rectOf(row, 0).top() < all.height(); ++row) {
        const QRect label(0, rectOf(row, 0).top(), m_corner.x() - gap, m_cell.height());
        painter.setClipRect(all.adjusted(0, m_corner.y(), 0, 0));
        painter.fillRect(label.adjusted(0, 0, gap, 0),
                         row == m_marked ? theme.selection : theme.surface);
        painter.setPen(theme.text);
        painter.drawText(
            label, Qt::AlignRight | Qt::AlignVCenter,
            fontMetrics().elidedText(shown(m_grid.rows[row]), Qt::ElideMiddle, label.width()));
        painter.setClipRect(QRect(m_corner, all.bottomRight()));
        for (const auto& [column, cell] : m_grid.cells[row]) {
            paintCell(painter, rectOf(row, column), cell);
        }
    }
}

void VariantMap::resizeEvent(QResizeEvent* /*event*/) { arrange(); }

void VariantMap::mousePressEvent(QMouseEvent* event) {
    if (const auto at = cellAt(event->pos()); at && picked) {
        picked(at->first, at->second);
    }
}

bool VariantMap::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QAbstractScrollArea::viewportEvent(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto at = cellAt(help->pos());
    const bool isFilled = at && m_grid.cells[at->first].contains(at->second);
    QToolTip::showText(
        help->globalPos(),
        isFilled ? tooltipOf(m_grid.cells[at->first].at(at->second).help) : QString(), this);
    return true;
}

} // namespace opscope
