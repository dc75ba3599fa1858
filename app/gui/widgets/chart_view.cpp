#include "app/gui/widgets/chart_view.h"

#include "app/gui/export/drawing.h"
#include "kernels/cases/error.h"

#include <QAction>
#include <QFileDialog>
#include <QHelpEvent>
#include <QMessageBox>
#include <QPainter>
#include <QToolTip>

namespace opscope {

ChartView::ChartView() {
    setMinimumSize(260, 170);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction("Save chart…", this, [this] { save(); });
    addAction("Zoom out", this, [this] { zoomTo({}); });
    setChart({}, {});
}

void ChartView::setChart(Chart chart, const QString& ifEmpty) {
    m_chart = std::move(chart);
    m_ifEmpty = ifEmpty;
    m_painter = m_chart.series.empty() ? nullptr
                                       : std::make_unique<ChartPainter>(m_chart, Theme::current());
    setAccessibleName(shown(m_chart.title));
    for (QAction* action : actions()) {
        action->setEnabled(m_painter != nullptr);
    }
    update();
}

void ChartView::save() {
    QFileDialog dialog(this, "Save chart", {}, "SVG drawing (*.svg);;PNG image (*.png)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("svg");
    dialog.selectFile(shown(m_chart.name));
    connect(&dialog, &QFileDialog::filterSelected, &dialog, [&](const QString& filter) {
        dialog.setDefaultSuffix(filter.contains("png") ? "png" : "svg");
    });
    if (dialog.exec() != QDialog::Accepted) {
        return;
    }
    try {
        saveChart(m_chart, dialog.selectedFiles().front());
    } catch (const InputError& error) {
        QMessageBox::warning(this, "Save chart", tooltipOf(error.what()));
    }
}

void ChartView::zoomTo(const QRectF& area) {
    if (m_painter) {
        m_painter->zoomTo(area);
    }
    update();
}

bool ChartView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || !m_painter) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const Point* point = m_painter->pointNear(help->pos());
    QToolTip::showText(help->globalPos(), point != nullptr ? tooltipOf(point->label) : "", this);
    return true;
}

void ChartView::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    if (m_painter) {
        m_painter->paint(painter, rect());
        QColor veil = theme.accent;
        veil.setAlpha(50);
        painter.fillRect(m_dragged.normalized(), veil);
    } else {
        painter.fillRect(rect(), theme.surface);
        painter.setPen(theme.muted);
        painter.drawText(rect().adjusted(24, 8, -24, -8), Qt::AlignCenter | Qt::TextWordWrap,
                         m_ifEmpty);
    }
    painter.setPen(theme.line);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

void ChartView::mousePressEvent(QMouseEvent* event) {
    m_dragged = {event->position(), QSizeF(0, 0)};
}

void ChartView::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() == Qt::LeftButton) {
        m_dragged.setBottomRight(event->position());
        update();
    }
}

void ChartView::mouseReleaseEvent(QMouseEvent*) {
    const QRectF area = m_painter ? m_dragged.normalized() & m_painter->plotArea() : QRectF();
    m_dragged = {};
    if (area.width() > 8 && area.height() > 8) {
        zoomTo(area);
    }
    update();
}

void ChartView::mouseDoubleClickEvent(QMouseEvent* event) {
    mousePressEvent(event);
    zoomTo({});
}

} // namespace opscope
