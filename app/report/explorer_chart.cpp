#include "app/report/explorer_chart.h"

#include "app/report/axes.h"
#include "app/report/charts.h"
#include "app/report/text.h"

#include <array>
#include <fmt/core.h>

namespace opscope {
namespace {

/// As many as colour and symbol together tell apart.
constexpr size_t mostSeries = 28;
constexpr size_t mostCategoryTicks = 40;

std::string valueText(Measure measure, double value) {
    return measure == Measure::Time ? timeText(value) : numberText(value);
}

Axis xAxisOf(const Exploration& exploration, const std::vector<Series>& series) {
    if (const size_t count = exploration.categories.size(); count > 0) {
        Axis axis{.title = exploration.against, .min = -0.5, .max = count - 0.5};
        for (size_t i = 0; i < count; i += 1 + (count - 1) / mostCategoryTicks) {
            axis.ticks.push_back({static_cast<double>(i), elided(exploration.categories[i], 24)});
        }
        return axis;
    }
    const auto [low, high] = extentOf(series, &Point::x);
    if (low <= 0) {
        const double margin = (high - low) / 50;
        return linearAxis(exploration.against, low - margin, high + margin);
    }
    // Sizes are swept like thread counts: in growing steps, each of which deserves a tick.
    Axis axis = threadsAxis(series);
    axis.title = exploration.against;
    return axis;
}

Axis yAxisOf(Measure measure, const std::vector<Series>& series) {
    const auto [low, high] = extentOf(series, &Point::y);
    const TickText text = measure == Measure::Time ? shortTimeText : TickText{};
    return high > low * 20 ? logarithmicAxis(measureName(measure), low, high, text)
                           : linearAxis(measureName(measure), 0, high * 1.03, 0, text);
}

} // namespace

std::string measureName(Measure measure) {
    constexpr std::array names{"Time", "GFLOPS", "GB/s", "Tokens/s"};
    return names.at(static_cast<size_t>(measure));
}

Chart explorerChart(const Exploration& exploration) {
    const Measure measure = exploration.measure;
    Chart chart{"explorer", fmt::format("{}: {} against {}", exploration.op, measureName(measure),
                                        exploration.against)};
    chart.title += exploration.heldAt.empty() ? "" : ", at " + exploration.heldAt;
    for (const Curve& curve : exploration.curves) {
        if (chart.series.size() == mostSeries) {
            chart.title += fmt::format(" ({} of {} series)", mostSeries, exploration.curves.size());
            break;
        }
        // A line between categories would suggest values between them.
        const bool joined = curve.joinable && exploration.categories.empty();
        Series series = nthSeries(chart.series.size(), curve.name,
                                  joined ? Series::Kind::Line : Series::Kind::Scatter);
        for (const CurvePoint& point : curve.points) {
            if (drawable(point.y) && std::abs(point.x) < 1e30) {
                series.points.push_back(
                    {point.x, point.y,
                     fmt::format("{}: {} {}, {}", curve.name, measureName(measure),
                                 valueText(measure, point.y), point.key.caseText)});
            }
        }
        chart.series.push_back(std::move(series));
    }
    chart.x = xAxisOf(exploration, chart.series);
    chart.y = yAxisOf(measure, chart.series);
    return chart;
}

std::vector<const CurvePoint*> pointsOf(const Exploration& exploration) {
    std::vector<const CurvePoint*> points;
    for (const Curve& curve : exploration.curves) {
        for (const CurvePoint& point : curve.points) {
            points.push_back(&point);
        }
    }
    return points;
}

TableSource explorerTable(const Exploration& exploration) {
    using enum Column::Kind;
    std::vector<const std::string*> names;
    for (const Curve& curve : exploration.curves) {
        names.insert(names.end(), curve.points.size(), &curve.name);
    }
    const bool numeric = exploration.categories.empty();
    return {{{exploration.seriesBy.empty() ? "op" : exploration.seriesBy, Text, "The series"},
             {exploration.against, numeric ? Number : Text, "The value along the x axis"},
             {.title = measureName(exploration.measure),
              .kind = Number,
              .help = "The value along the y axis",
              .bar = true},
             {"Case", Code, "The op and its parameters"}},
            names.size(),
            [=, points = pointsOf(exploration), measure = exploration.measure](size_t row,
                                                                               size_t column) {
                const CurvePoint& point = *points[row];
                return column == 0 ? Cell{*names[row]}
                       : column == 1
                           ? Cell{point.xText, numeric ? std::optional(point.x) : std::nullopt}
                       : column == 2 ? Cell{valueText(measure, point.y), point.y}
                                     : Cell{point.key.caseText};
            }};
}

} // namespace opscope
