#include "app/report/json_writer.h"
#include "app/report/markup.h"
#include "app/report/writers.h"

#include <array>
#include <fmt/core.h>
#include <sstream>

namespace opscope {
namespace {

// The build turns each of these files into a string literal.
constexpr const char* chartLibrary =
#include "chart.min.js.inc"
    ;
constexpr const char* script =
#include "report.js.inc"
    ;
constexpr const char* style =
#include "report.css.inc"
    ;

std::string_view classOf(Tone tone) {
    return std::array{"", "bad", "good", "muted"}.at(static_cast<size_t>(tone));
}

void putAxis(JsonWriter& json, std::string_view name, const Axis& axis) {
    json.beginObject(name);
    json.text("title", axis.title);
    json.flag("logarithmic", axis.logarithmic);
    json.number("min", axis.min);
    json.number("max", axis.max);
    json.numbers("references", axis.references);
    json.objects("ticks", axis.ticks, [&](const Tick& tick) {
        json.number("value", tick.value);
        json.text("label", tick.label);
    });
    json.end();
}

std::string chartJson(const Chart& chart) {
    std::ostringstream stream;
    JsonWriter json(stream);
    putAxis(json, "x", chart.x);
    putAxis(json, "y", chart.y);
    json.objects("series", chart.series, [&](const Series& series) {
        json.text("name", series.name);
        json.text("kind",
                  std::array{"line", "scatter", "bars"}.at(static_cast<size_t>(series.kind)));
        json.text("symbol", std::array{"", "circle", "rect", "triangle", "rectRot"}.at(
                                static_cast<size_t>(series.symbol)));
        json.text("colour", colourOf(series));
        json.flag("dashed", series.dashed);
        json.number("barWidth", series.barWidth);
        json.objects("points", series.points, [&](const Point& point) {
            json.number("x", point.x);
            json.number("y", point.y);
            json.number("base", point.base);
            json.text("label", point.label);
        });
    });
    json.end();
    return stream.str();
}

struct BlockWriter {
    tinyxml2::XMLPrinter& html;

    void operator()(const Paragraph& paragraph) const {
        Element(html, "p").attribute("class", classOf(paragraph.tone)).text(paragraph.text);
    }

    void operator()(const Bullets& bullets) const {
        const Element list(html, "ul");
        for (const std::string& item : bullets.items) {
            Element(html, "li").text(item);
        }
    }

    void operator()(const Table& table) const {
        Element scroller(html, "div");
        scroller.attribute("class", "table");
        const Element element(html, "table");
        {
            const Element head(html, "thead");
            const Element row(html, "tr");
            for (const Column& column : table.columns) {
                Element(html, "th")
                    .attribute("class", column.kind == Column::Kind::Number ? "number" : "")
                    .attribute("title", column.help)
                    .text(column.title);
            }
        }
        const Element body(html, "tbody");
        for (const auto& cells : table.rows) {
            html.PushText("\n");
            const Element row(html, "tr");
            for (size_t column = 0; column < table.columns.size(); ++column) {
                const Cell& cell = cells.at(column);
                const char* kind = std::array{"text", "number", "code"}.at(
                    static_cast<size_t>(table.columns[column].kind));
                Element(html, "td")
                    .attribute("class", cell.tone == Tone::Plain
                                            ? kind
                                            : fmt::format("{} {}", kind, classOf(cell.tone)))
                    .attribute("data-value", cell.number ? fmt::format("{:.6g}", *cell.number) : "")
                    .text(cell.text);
            }
        }
    }

    void operator()(const Chart& chart) const {
        Element figure(html, "figure");
        figure.attribute("id", chart.name);
        Element(html, "figcaption").text(chart.title);
        const Element frame(html, "div");
        Element(html, "canvas")
            .attribute("role", "img")
            .attribute("aria-label", chart.title)
            .attribute("data-chart", chartJson(chart));
    }
};

void putBody(tinyxml2::XMLPrinter& html, const Document& document) {
    const Element main(html, "main");
    Element(html, "h1").text(document.title);
    for (const Section& section : document.sections) {
        const Element element(html, section.folded ? "details" : "section");
        if (!section.title.empty()) {
            Element(html, section.folded ? "summary" : "h2").text(section.title);
        }
        for (const Block& block : section.blocks) {
            std::visit(BlockWriter{html}, block);
        }
    }
}

} // namespace

void writeHtml(std::ostream& stream, const Document& document) {
    tinyxml2::XMLPrinter title;
    Element(title, "title").text(document.title.empty() ? "opscope" : document.title);
    tinyxml2::XMLPrinter body;
    putBody(body, document);
    stream << R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
)" << title.CStr()
           << "\n<style>\n"
           << style << "</style>\n</head>\n<body>\n"
           << body.CStr() << "\n<script>\n"
           << chartLibrary << "</script>\n<script>\n"
           << script << "</script>\n</body>\n</html>\n";
}

} // namespace opscope
