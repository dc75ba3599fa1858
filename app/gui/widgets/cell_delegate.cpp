#include "app/gui/widgets/cell_delegate.h"

#include "app/gui/widgets/theme.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

namespace opscope {
namespace {

QColor faded(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

/// Slower reaches right of the centre line, and faster left. The scale is linear around the
/// tolerance and compressed beyond it, so that one tenfold change does not flatten the rest.
void paintChange(QPainter& painter, const QRectF& area, const ChangeBar& change, double tolerance,
                 double largest) {
    const Theme& theme = Theme::current();
    const double unit = std::max(std::log1p(tolerance), 0.002);
    const double reach = std::asinh(std::max(largest * 1.6 / unit, 3.0));
    const double centre = std::round(area.center().x());
    const auto xOf = [&](double ratio) {
        const double share = std::asinh(std::log(std::max(ratio, 1e-9)) / unit) / reach;
        return centre + std::clamp(share, -1.0, 1.0) * area.width() / 2;
    };
    const auto between = [&](double left, double right, double height) {
        return QRectF(left, area.center().y() - height / 2, right - left, height).normalized();
    };
    painter.fillRect(between(xOf(1 / (1 + tolerance)), xOf(1 + tolerance), area.height()),
                     faded(theme.muted, 34));
    painter.fillRect(between(centre, centre + 1, area.height()), faded(theme.muted, 170));
    if (!change.ratio) {
        return;
    }
    const QColor colour = change.tone == Tone::Plain ? theme.muted : theme.colourOf(change.tone);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(between(centre, xOf(*change.ratio), 10), faded(colour, 150));
    if (const auto& interval = change.interval) {
        const QRectF span = between(xOf(interval->low), xOf(interval->high), 7);
        painter.setPen(QPen(theme.text, 1));
        painter.drawLine(QLineF(span.left(), span.center().y(), span.right(), span.center().y()));
        // An end that lies beyond the scale has no cap.
        for (const double x : {span.left(), span.right()}) {
            if (std::abs(x - centre) < area.width() / 2 - 0.01) {
                painter.drawLine(QLineF(x, span.top(), x, span.bottom()));
            }
        }
    }
}

} // namespace

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
    const Theme& theme = Theme::current();
    const TableContent& content = *m_model.content();
    const Column& column = content.source.columns[index.column()];
    const double largest = m_model.factsOf(index.column()).largest;
    const QRect area = option.rect.adjusted(padding + indentOf(index), 0, -padding, 0);
    painter->save();
    painter->fillRect(option.rect, option.state.testFlag(QStyle::State_Selected) ? theme.selection
                                   : index.row() % 2 == 1                        ? theme.stripe
                                                                                 : theme.surface);
    if (content.drawsChange(index.column())) {
        paintChange(*painter, area, content.change->of(m_model.rows()[index.row()]),
                    content.change->tolerance, largest);
    } else {
        const Cell cell = m_model.cellAt(index);
        if (column.bar && cell.number > 0 && largest > 0) {
            QRectF bar = option.rect.adjusted(2, 3, -2, -3);
            bar.setWidth(bar.width() * *cell.number / largest);
            painter->fillRect(bar,
                              faded(cell.tone == Tone::Muted ? theme.muted : theme.accent, 60));
        }
        // Cases differ at both ends.
        const auto cut = column.kind == Column::Kind::Code ? Qt::ElideMiddle : Qt::ElideRight;
        painter->setPen(theme.colourOf(cell.tone));
        painter->setFont(option.font);
        if (indentOf(index) > 0 && m_model.placeOf(index.row())->hasChildren) {
            painter->drawText(area.translated(-indent, 0), Qt::AlignVCenter,
                              m_model.placeOf(index.row())->isFolded ? "▸" : "▾");
        }
        painter->drawText(area, index.data(Qt::TextAlignmentRole).toInt(),
                          option.fontMetrics.elidedText(shown(cell.text), cut, area.width()));
    }
    painter->restore();
}

int CellDelegate::indentOf(const QModelIndex& index) const {
    const auto* place = index.column() == 0 ? m_model.placeOf(index.row()) : nullptr;
    return place == nullptr ? 0 : (place->depth + 1) * indent;
}

QSize CellDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const bool drawn = m_model.content()->drawsChange(index.column());
    const int width = drawn ? 120 : option.fontMetrics.horizontalAdvance(index.data().toString());
    return {width + indentOf(index) + 2 * padding + 2, option.fontMetrics.height() + 8};
}

} // namespace opscope
