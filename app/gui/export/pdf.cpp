#include "app/gui/export/drawing.h"

#include "app/gui/widgets/chart_painter.h"
#include "app/report/text.h"

#include <QBuffer>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QPainter>
#include <QPdfWriter>
#include <numeric>
#include <span>

namespace opscope {
namespace {

constexpr size_t mostRows = 2000;
constexpr size_t mostUprightColumns = 11;
constexpr double cellPadding = 4;
constexpr double chartHeight = 270;
constexpr double footerHeight = 26;
/// A heading or a table's header needs this much below it, or moves to the next page.
constexpr double keptTogether = 70;

QFont fontOf(int pixels, bool bold = false, bool code = false) {
    QFont font =
        code ? QFontDatabase::systemFont(QFontDatabase::FixedFont) : QGuiApplication::font();
    font.setPixelSize(pixels);
    font.setBold(bold);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

/// A row's sentences, which go beneath it.
std::string asideOf(const std::vector<Column>& columns, const std::vector<Cell>& row) {
    std::string text;
    for (size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].aside && !row[i].text.empty()) {
            text += "    " + row[i].text;
        }
    }
    return text;
}

/// Lays blocks out from the top down, in pixels of 1/96 inch.
class PdfPages {
public:
    PdfPages(QPdfWriter& writer, QString title)
        : m_writer(writer), m_painter(&writer), m_title(std::move(title)), m_width(writer.width()),
          m_bottom(writer.height() - footerHeight) {
        addFooter();
        addText(m_title, fontOf(19, true), m_theme.text);
    }

    void add(const Section& section) {
        if (section.blocks.empty()) {
            return;
        }
        m_y += 10;
        if (!section.title.empty()) {
            const bool chartFirst = std::holds_alternative<Chart>(section.blocks.front());
            makeRoom(30 + (chartFirst ? chartHeight : keptTogether));
            addText(shown(section.title), fontOf(14, true), m_theme.text);
        }
        for (const Block& block : section.blocks) {
            std::visit([this](const auto& content) { add(content); }, block);
            m_y += 6;
        }
    }

private:
    void add(const Paragraph& paragraph) {
        addText(shown(paragraph.text), fontOf(11), m_theme.colourOf(paragraph.tone));
    }

    void add(const Bullets& bullets) {
        for (const std::string& item : bullets.items) {
            const double top = addText(shown(item), fontOf(11), m_theme.text, 14);
            m_painter.drawText(QRectF(2, top, 12, 20), "•");
        }
    }

    void add(const Chart& chart) {
        if (!chart.series.empty()) {
            makeRoom(chartHeight);
            ChartPainter(chart, m_theme).paint(m_painter, {0, m_y, m_width, chartHeight});
            m_y += chartHeight;
        }
    }

    void add(const Table& table) {
        const std::span rows(table.rows.data(), std::min(table.rows.size(), mostRows));
        std::vector<Cell> header;
        header.reserve(table.columns.size());
        for (const Column& column : table.columns) {
            header.push_back({column.title, {}, Tone::Muted});
        }
        const std::vector<double> widths = widthsOf(table.columns, rows);
        const auto addHeader = [&] {
            addRow(table.columns, widths, header, heightOf(table.columns, widths, header, true),
                   true);
            m_painter.fillRect(QRectF(0, m_y - 0.7, m_width, 0.7), m_theme.muted);
        };
        makeRoom(keptTogether);
        addHeader();
        for (bool striped = false; const auto& row : rows) {
            const double height = heightOf(table.columns, widths, row, false);
            const std::vector<Cell> aside{{asideOf(table.columns, row), {}, Tone::Muted}};
            const double asideHeight =
                aside[0].text.empty() ? 0 : heightOf({Column{}}, {m_width}, aside, false);
            if (makeRoom(height + asideHeight)) {
                addHeader();
            }
            if (std::exchange(striped, !striped)) {
                m_painter.fillRect(QRectF(0, m_y, m_width, height + asideHeight), m_theme.window);
            }
            addRow(table.columns, widths, row, height, false);
            addRow({Column{}}, {m_width}, aside, asideHeight, false);
        }
        m_y += 4;
        if (rows.size() < table.rows.size()) {
            add(Paragraph{countText(table.rows.size() - rows.size(), "more row") +
                              " would follow. The CSV and HTML reports have room for them.",
                          Tone::Muted});
        }
    }

    const QFont& cellFont(const Column& column, bool header) const {
        return !header && column.kind == Column::Kind::Code ? m_codeFont : m_cellFont;
    }

    static int flagsOf(const Column& column, bool header) {
        const bool anywhere = !header && column.kind == Column::Kind::Code;
        const auto across = column.kind == Column::Kind::Number ? Qt::AlignRight : Qt::AlignLeft;
        const Qt::Alignment alignment = across | (header ? Qt::AlignBottom : Qt::AlignTop);
        return alignment.toInt() | (anywhere ? Qt::TextWrapAnywhere : Qt::TextWordWrap);
    }

    /// Where the page is too narrow, the widest columns wrap.
    std::vector<double> widthsOf(const std::vector<Column>& columns,
                                 std::span<const std::vector<Cell>> rows) const {
        std::vector<double> widths;
        for (const Column& column : columns) {
            if (column.aside) {
                widths.push_back(0);
                continue;
            }
            double width = 0;
            for (const QString& word : shown(column.title).split(' ')) {
                width = std::max(width, QFontMetricsF(m_cellFont).horizontalAdvance(word));
            }
            const QFontMetricsF metrics(cellFont(column, false));
            for (const auto& row : rows) {
                width = std::max(width, metrics.horizontalAdvance(shown(row[widths.size()].text)));
            }
            widths.push_back(std::min(width + 2 * cellPadding + 2, m_width));
        }
        const auto total = [&] { return std::accumulate(widths.begin(), widths.end(), 0.0); };
        while (total() > m_width) {
            *std::ranges::max_element(widths) -= 1;
        }
        const double spare =
            (m_width - total()) / std::ranges::count(columns, false, &Column::aside);
        for (double& width : widths) {
            width += width > 0 ? std::min(spare, 24.0) : 0;
        }
        return widths;
    }

    double heightOf(const std::vector<Column>& columns, const std::vector<double>& widths,
                    const std::vector<Cell>& row, bool header) {
        double height = 0;
        for (size_t i = 0; i < columns.size(); ++i) {
            if (columns[i].aside) {
                continue;
            }
            m_painter.setFont(cellFont(columns[i], header));
            const QRectF room(0, 0, widths[i] - 2 * cellPadding, m_bottom);
            const int flags = flagsOf(columns[i], header);
            height =
                std::max(height, m_painter.boundingRect(room, flags, shown(row[i].text)).height());
        }
        return std::min(height + 5, m_bottom / 2);
    }

    void addRow(const std::vector<Column>& columns, const std::vector<double>& widths,
                const std::vector<Cell>& row, double height, bool header) {
        double x = 0;
        for (size_t i = 0; i < columns.size(); x += widths[i++]) {
            if (columns[i].aside) {
                continue;
            }
            m_painter.setFont(cellFont(columns[i], header));
            m_painter.setPen(m_theme.colourOf(row[i].tone));
            const QRectF room(x + cellPadding, m_y + 2, widths[i] - 2 * cellPadding, height - 4);
            m_painter.drawText(room, flagsOf(columns[i], header), shown(row[i].text));
        }
        m_y += height;
    }

    /// Returns where it starts.
    double addText(const QString& text, const QFont& font, QColor colour, double indent = 0) {
        QTextOption wrapping;
        wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
        m_painter.setFont(font);
        const QRectF room(indent, 0, m_width - indent, m_bottom);
        const double height = m_painter.boundingRect(room, text, wrapping).height();
        makeRoom(height);
        m_painter.setFont(font);
        m_painter.setPen(colour);
        m_painter.drawText(room.translated(0, m_y), text, wrapping);
        return std::exchange(m_y, m_y + height + 4);
    }

    /// Returns whether that took a new page.
    bool makeRoom(double height) {
        if (m_y + height <= m_bottom) {
            return false;
        }
        m_writer.newPage();
        m_y = 0;
        addFooter();
        return true;
    }

    void addFooter() {
        const QRectF area(0, m_bottom, m_width, footerHeight);
        m_painter.setFont(m_cellFont);
        m_painter.setPen(m_theme.muted);
        m_painter.drawText(
            area, Qt::AlignBottom,
            QFontMetricsF(m_cellFont).elidedText(m_title, Qt::ElideRight, m_width - 60));
        m_painter.drawText(area, Qt::AlignBottom | Qt::AlignRight, QString::number(++m_pages));
    }

    const Theme& m_theme = Theme::light();
    const QFont m_cellFont = fontOf(9);
    const QFont m_codeFont = fontOf(9, false, true);
    QPdfWriter& m_writer;
    QPainter m_painter;
    QString m_title;
    double m_width;
    double m_bottom;
    double m_y = 0;
    int m_pages = 0;
};

bool hasWideTable(const Section& section) {
    return std::ranges::any_of(section.blocks, [](const Block& block) {
        const auto* table = std::get_if<Table>(&block);
        return table != nullptr && table->columns.size() > mostUprightColumns;
    });
}

} // namespace

void savePdf(const Document& document, const QString& file) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    {
        const bool wide = std::ranges::any_of(document.sections, hasWideTable);
        QPdfWriter writer(&buffer);
        writer.setResolution(96);
        writer.setTitle(shown(document.title));
        writer.setCreator("opscope");
        writer.setPageLayout({QPageSize(QPageSize::A4),
                              wide ? QPageLayout::Landscape : QPageLayout::Portrait,
                              {15, 15, 15, 10},
                              QPageLayout::Millimeter});
        PdfPages pages(writer, shown(document.title));
        for (const Section& section : document.sections) {
            pages.add(section);
        }
    }
    saveBytes(buffer.data(), file);
}

} // namespace opscope
