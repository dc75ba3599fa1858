#include "app/gui/widgets/heat_map.h"

#include "app/gui/widgets/theme.h"
#include "app/report/text.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <bit>
#include <cmath>

namespace opscope {
namespace {

constexpr int margin = 6;
constexpr double widestCell = 90;
constexpr double roomForText = 64;
constexpr double roomForNumber = 34;

} // namespace

void HeatMap::setRows(std::vector<Row> rows) {
    m_rows = std::move(rows);
    m_threads = 1;
    for (const Row& row : m_rows) {
        m_threads = std::max(m_threads, row.seconds.size());
    }
    setAccessibleName("Time by thread and loop");
    setMinimumHeight(static_cast<int>(m_rows.size() + 1) * rowHeight() + margin);
    update();
}

void HeatMap::mark(std::optional<size_t> id) {
    m_marked = id;
    update();
}

QRectF HeatMap::cellAt(size_t row, size_t thread) const {
    const double each = std::min(widestCell, 1.0 * (width() - titleWidth() - margin) / m_threads);
    // On whole pixels, so that narrow cells do not blur into one another.
    const double left = std::round(titleWidth() + each * thread);
    const double right = std::round(titleWidth() + each * (thread + 1));
    return {left, 1.0 * rowHeight() * (row + 1), right - left - (each > 12 ? 1 : 0),
            rowHeight() - 1.0};
}

const HeatMap::Row* HeatMap::rowAt(QPoint position) const {
    const int row = position.y() / rowHeight() - 1;
    return row >= 0 && row < std::ssize(m_rows) ? &m_rows[row] : nullptr;
}

void HeatMap::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(rect(), theme.surface);
    painter.setPen(theme.muted);
    painter.drawText(QRect(margin, 0, titleWidth() - 3 * margin, rowHeight()),
                     Qt::AlignRight | Qt::AlignVCenter, "Thread");
    const double cellWidth = (cellAt(0, m_threads).left() - titleWidth()) / m_threads;
    const auto step =
        std::bit_ceil(static_cast<size_t>(std::ceil(roomForNumber / std::max(cellWidth, 0.01))));
    for (size_t thread = 0; thread < m_threads; thread += step) {
        painter.drawText(QRectF(cellAt(0, thread).left(), 0, roomForNumber, rowHeight()),
                         Qt::AlignVCenter, QString::number(thread));
    }
    for (size_t index = 0; const Row& row : m_rows) {
        const QRectF line(0, cellAt(index, 0).top(), titleWidth(), rowHeight() - 1);
        if (row.id == m_marked) {
            painter.fillRect(line, theme.selection);
        }
        painter.setPen(row.isThin ? theme.muted : theme.text);
        painter.drawText(
            line.adjusted(margin, 0, 0, 0), Qt::AlignVCenter,
            fontMetrics().elidedText(shown(row.title), Qt::ElideMiddle, titleWidth() - 2 * margin));
        const double most = std::ranges::max(row.seconds);
        for (size_t thread = 0; const double seconds : row.seconds) {
            const QRectF cell = cellAt(index, thread++);
            QColor shade = row.isThin ? theme.line : row.isWaiting ? theme.bad : theme.accent;
            shade.setAlphaF(most > 0 ? static_cast<float>(std::max(0.0, 0.7 * seconds / most)) : 0);
            painter.fillRect(cell, theme.stripe);
            painter.fillRect(cell, shade);
            if (cellWidth >= roomForText && seconds > 0) {
                painter.drawText(cell, Qt::AlignCenter, shown(timeText(seconds * 1e6)));
            }
        }
        ++index;
    }
}

bool HeatMap::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const Row* row = rowAt(help->pos());
    std::string text = row != nullptr ? row->title : "";
    for (size_t thread = 0; row != nullptr && thread < row->seconds.size(); ++thread) {
        if (help->x() >= cellAt(0, thread).left() && help->x() < cellAt(0, thread + 1).left()) {
            text += ": " + timeText(row->seconds[thread] * 1e6) + " on thread " +
                    std::to_string(thread);
        }
    }
    QToolTip::showText(help->globalPos(), tooltipOf(text), this);
    return true;
}

void HeatMap::mousePressEvent(QMouseEvent* event) {
    if (const Row* row = rowAt(event->pos()); row != nullptr && picked) {
        picked(row->id);
    }
}

} // namespace opscope
