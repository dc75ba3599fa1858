#include "app/report/axes.h"
#include "app/report/charts.h"
#include "app/report/roofline.h"
#include "app/report/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <utility>

namespace opscope {
namespace {

// Each point and arrow is an object of its own wherever the chart is drawn.
constexpr size_t mostPoints = 2000;
constexpr size_t mostArrows = 100;

bool isDrawable(const RooflinePlace& place) {
    return drawable(place.gflops) && drawable(place.flopPerByte);
}

Point pointOf(const std::string& name, const RooflinePlace& place) {
    return {*place.flopPerByte, *place.gflops,
            fmt::format("{}: {} GFLOPS, {} of the {} ceiling", name, numberText(place.gflops),
                        percentText(100 * place.share), place.bound)};
}

std::vector<Series> pointSeries(std::span<const RooflineRow* const> rows) {
    const bool isComparison =
        std::ranges::any_of(rows, [](auto* row) { return row->before.has_value(); });
    Series before = nthSeries(0, "before", Series::Kind::Scatter);
    Series cases =
        nthSeries(isComparison ? 1 : 0, isComparison ? "after" : "cases", Series::Kind::Scatter);
    Series loops = nthSeries(2, "loops", Series::Kind::Scatter);
    Series above{"above the ceiling", Series::Kind::Scatter, Tone::Bad, 0, Symbol::Diamond};
    before.tone = Tone::Muted;
    cases.hue = 0;
    const size_t step = rows.size() / mostPoints + 1;
    for (size_t i = 0; i < rows.size(); i += step) {
        const RooflineRow& row = *rows[i];
        (row.place.isAbove() ? above : (row.loop ? loops : cases))
            .points.push_back(pointOf(row.name, row.place));
        if (row.before && isDrawable(*row.before)) {
            before.points.push_back(pointOf(row.name, *row.before));
        }
    }
    std::vector<Series> all{before, cases, loops, above};
    std::erase_if(all, [](const Series& series) { return series.points.empty(); });
    return all;
}

void addRoofs(Chart& chart, const Ceilings& ceilings, double top) {
    const double left = chart.x.min;
    const double right = chart.x.max;
    const auto addLine = [&](std::string name, bool isMain, Point from, Point to) {
        if (from.x < to.x) {
            const int hue = 3 + static_cast<int>(chart.series.size());
            chart.series.push_back({std::move(name), Series::Kind::Line, Tone::Plain, hue,
                                    Symbol::None, !isMain, 0,
                                    std::vector{std::move(from), std::move(to)}});
        }
    };
    const auto addSlope = [&](const char* name, bool isMain, double rate) {
        const double start = std::max(left, chart.y.min / rate);
        const double end = std::min(right, top / rate);
        addLine(fmt::format("{} {} GB/s", name, numberText(rate)), isMain, {start, start * rate},
                {end, end * rate});
    };
    const double fastest = ceilings.bandwidthAt(0);
    addSlope("memory", true, ceilings.bandwidths.rbegin()->second);
    if (ceilings.bandwidths.size() > 1) {
        addSlope("cache", false, fastest);
    }
    for (const auto& [type, rate] : ceilings.gflops) {
        addLine(fmt::format("{} {} GFLOPS", type, numberText(rate)), rate == top,
                {std::max(left, rate / fastest), rate}, {right, rate});
    }
}

/// A case does the same work on both sides, so its arrow points straight up or down.
void addArrows(Chart& chart, std::vector<const RooflineRow*> rows) {
    std::erase_if(rows, [](const RooflineRow* row) {
        return !row->before || !isDrawable(*row->before) ||
               (row->verdict != Verdict::Faster && row->verdict != Verdict::Slower);
    });
    const auto rise = [](const RooflineRow* row) {
        return std::log(*row->place.gflops / *row->before->gflops);
    };
    std::ranges::sort(rows, std::greater(), [&](auto* row) { return std::abs(rise(row)); });
    rows.resize(std::min(rows.size(), mostArrows));
    const double wing = std::pow(chart.x.max / chart.x.min, 0.008);
    const double head = std::log(chart.y.max / chart.y.min) * 0.03;
    std::array<bool, 2> isNamed{};
    for (const RooflineRow* row : rows) {
        const Point tip{*row->place.flopPerByte, *row->place.gflops};
        const double back = tip.y / std::exp(std::clamp(rise(row), -head, head));
        const bool isFirst = !std::exchange(isNamed[row->verdict == Verdict::Faster ? 1 : 0], true);
        Series arrow{isFirst ? std::string(nameOf(row->verdict)) : "", Series::Kind::Line,
                     toneOf(row->verdict)};
        arrow.points = {{*row->before->flopPerByte, *row->before->gflops},
                        tip,
                        {tip.x / wing, back},
                        tip,
                        {tip.x * wing, back}};
        chart.series.push_back(std::move(arrow));
    }
}

} // namespace

Chart rooflineChart(const Ceilings& ceilings, const DeviceKey& device,
                    std::span<const RooflineRow> rows, const RooflineRow* marked) {
    std::vector<const RooflineRow*> drawn;
    for (const RooflineRow& row : rows) {
        if (row.device == device && isDrawable(row.place)) {
            drawn.push_back(&row);
        }
    }
    Chart chart{"roofline", "Roofline of " + deviceText(device)};
    chart.series = pointSeries(drawn);
    if (chart.series.empty()) {
        return chart;
    }
    const Extent across = extentOf(chart.series, &Point::x);
    Extent up = extentOf(chart.series, &Point::y);
    double top = 0;
    for (const auto& [type, rate] : ceilings.gflops) {
        top = std::max(top, rate);
        up.low = std::min(up.low, rate);
    }
    const double memory = ceilings.bandwidths.rbegin()->second;
    top = top > 0 ? top : across.high * memory;
    // The ridge, where memory stops being the limit, is always in sight.
    chart.x = logarithmicAxis("FLOP per byte", std::min(across.low, top / memory) / 2,
                              std::max(across.high, top / memory) * 2);
    chart.y = logarithmicAxis("GFLOPS", up.low / 1.5, std::max(up.high, top) * 1.2);
    addRoofs(chart, ceilings, top);
    addArrows(chart, drawn);
    if (marked != nullptr && marked->device == device && isDrawable(marked->place)) {
        chart.x.references = {*marked->place.flopPerByte};
        chart.y.references = {*marked->place.gflops};
    }
    return chart;
}

} // namespace opscope
