#include "app/gui/widgets/text_view.h"

#include "app/gui/widgets/theme.h"

#include <QAbstractTextDocumentLayout>

namespace opscope {
namespace {

QString toned(std::string_view text, Tone tone) {
    return "<span style='color: " + Theme::current().colourOf(tone).name() + "'>" + escaped(text) +
           "</span>";
}

QString htmlOf(const Paragraph& paragraph) {
    return "<p>" + toned(paragraph.text, paragraph.tone) + "</p>";
}

QString htmlOf(const Bullets& bullets) {
    QString html = "<ul>";
    for (const std::string& item : bullets.items) {
        html += "<li>" + escaped(item) + "</li>";
    }
    return bullets.items.empty() ? "" : html + "</ul>";
}

QString htmlOf(const Table& table) {
    const auto cellOf = [](const Column& column, std::string_view text, Tone tone) {
        const QString side = column.kind == Column::Kind::Number ? "right" : "left";
        return "<td align=" + side + ">" + toned(text, tone) + "</td>";
    };
    QString html = "<table cellspacing=0><tr>";
    for (const Column& column : table.columns) {
        html += cellOf(column, column.title, Tone::Muted);
    }
    for (const auto& row : table.rows) {
        html += "</tr><tr>";
        for (size_t i = 0; i < row.size(); ++i) {
            html += cellOf(table.columns[i], row[i].text, row[i].tone);
        }
    }
    return table.rows.empty() ? "" : html + "</tr></table>";
}

QString htmlOf(const Chart&) { return {}; }

} // namespace

TextView::TextView() {
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            &QWidget::updateGeometry);
    document()->setDocumentMargin(9);
    document()->setIndentWidth(16);
    document()->setDefaultStyleSheet("p, ul, table { margin-top: 0; margin-bottom: 6px; }"
                                     "li { margin-bottom: 3px; }"
                                     "td { padding: 1px 16px 1px 0; }");
}

QSize TextView::sizeHint() const {
    const int text = static_cast<int>(document()->size().height()) + 2 * frameWidth() + 1;
    return {400, std::min(text, window()->height() / 3)};
}

void TextView::setSections(const std::vector<Section>& sections) {
    QString html;
    for (const Section& section : sections) {
        QString body;
        for (const Block& block : section.blocks) {
            body += std::visit([](const auto& content) { return htmlOf(content); }, block);
        }
        if (!section.title.empty() && !body.isEmpty()) {
            html += "<p style='margin-bottom: 3px'><b>" + escaped(section.title) + "</b></p>";
        }
        html += body;
    }
    setHtml(html);
    setHidden(html.isEmpty());
}

} // namespace opscope
