#include "app/report/charts.h"

#include "app/report/axes.h"
#include "app/report/text.h"
#include "db/analysis/rates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/core.h>
#include <numeric>

namespace opscope {
namespace {

constexpr size_t mostSeries = 6;
constexpr size_t mostPoints = 2000;
constexpr size_t legendWidth = 70;

void addUnlessEmpty(Chart& chart, Series series) {
    if (!series.points.empty()) {
        chart.series.push_back(std::move(series));
    }
}

/// Keeps the lowest and the highest of each stretch of points.
void thin(std::vector<Point>& points) {
    if (points.size() <= mostPoints) {
        return;
    }
    const size_t stretch = points.size() * 2 / mostPoints + 1;
    std::vector<Point> kept;
    for (size_t at = 0; at < points.size(); at += stretch) {
        const auto [lowest, highest] = std::ranges::minmax_element(
            std::span(points).subspan(at, std::min(stretch, points.size() - at)), {}, &Point::y);
        kept.push_back(*std::min(lowest, highest));
        kept.push_back(*std::max(lowest, highest));
    }
    points = std::move(kept);
}

std::string onThreads(std::string_view value, int threads) {
    return fmt::format("{} on {}", value, countText(threads, "thread"));
}

void addIdealSpeedup(Chart& chart) {
    if (!chart.series.empty()) {
        const auto [fewest, most] = extentOf(chart.series, &Point::x);
        chart.series.push_back({.name = "ideal",
                                .tone = Tone::Muted,
                                .dashed = true,
                                .points = {{fewest, 1}, {most, most / fewest}}});
    }
}

void fitLogarithmicY(Chart& chart, std::string title, const TickText& text = {}) {
    const auto [low, high] = extentOf(chart.series, &Point::y);
    chart.y = logarithmicAxis(std::move(title), low, high, text);
}

} // namespace

bool drawable(std::optional<double> value) { return value > 1e-30 && value < 1e30; }

Series nthSeries(size_t n, std::string_view name, Series::Kind kind) {
    constexpr std::array symbols{Symbol::Circle, Symbol::Square, Symbol::Triangle, Symbol::Diamond};
    return {.name = elided(name, legendWidth),
            .kind = kind,
            .hue = static_cast<int>(n),
            .symbol = symbols[n % symbols.size()]};
}

std::string colourOf(const Series& series) {
    constexpr std::array hues{"#2f7ed8", "#e08a00", "#9063cd", "#0fa3a3",
                              "#c9589b", "#8a8f2a", "#8c6d5a"};
    // Orange and blue, because many readers cannot tell red from green.
    return series.tone == Tone::Bad     ? "#d55e00"
           : series.tone == Tone::Good  ? "#1f7fc4"
           : series.tone == Tone::Muted ? "#9aa0a6"
                                        : hues[series.hue % hues.size()];
}

Chart ratioHistogram(const Comparison& comparison) {
    std::vector<size_t> cases(comparison.cases.size());
    std::iota(cases.begin(), cases.end(), 0);
    return ratioHistogram(comparison, cases);
}

Chart ratioHistogram(const Comparison& comparison, std::span<const size_t> cases) {
    const double tolerance = std::log2(1 + comparison.tolerance);
    double low = -std::max(2 * tolerance, 0.01);
    double high = -low;
    std::vector<const CaseVerdict*> rated;
    for (const size_t index : cases) {
        const CaseVerdict& verdict = comparison.cases[index];
        if (drawable(verdict.ratio) && verdict.verdict != Verdict::Failed) {
            rated.push_back(&verdict);
            low = std::min(low, std::log2(*verdict.ratio));
            high = std::max(high, std::log2(*verdict.ratio));
        }
    }
    const double width = (high - low) / 48;
    std::map<Verdict, std::map<long, size_t>> counts;
    for (const CaseVerdict* verdict : rated) {
        ++counts[verdict->verdict][std::lround(std::log2(*verdict->ratio) / width)];
    }

    Chart chart{"ratios", "Cases by change in time", changeAxis(low - width, high + width)};
    std::map<long, double> heights;
    for (const auto& [verdict, bins] : counts) {
        Series series{.name = verdictText(verdict, comparison.tolerance),
                      .kind = Series::Kind::Bars,
                      .tone = toneOf(verdict),
                      .hue = verdict == Verdict::Undecided ? 2 : 3,
                      .barWidth = width};
        for (const auto& [bin, count] : bins) {
            const double x = bin * width;
            const double base = heights[bin];
            heights[bin] += count;
            series.points.push_back({x, heights[bin],
                                     fmt::format("{} {}: {} to {}", countText(count, "case"),
                                                 series.name, changeText(std::exp2(x - width / 2)),
                                                 changeText(std::exp2(x + width / 2))),
                                     base});
        }
        chart.series.push_back(std::move(series));
    }
    chart.x.references = {-tolerance, tolerance};
    chart.y = linearAxis("Cases", 0, extentOf(chart.series, &Point::y).high, 1);
    return chart;
}

Chart samplesChart(const Result* before, const Result* after) {
    Chart chart{"samples"};
    const std::array sides{before, after};
    for (size_t side = 0; side < sides.size(); ++side) {
        if (!sides[side]) {
            continue;
        }
        const ResultKey& key = sides[side]->key;
        chart.title = key.threads ? onThreads(key.caseText, *key.threads) : key.caseText;
        Series series = nthSeries(side,
                                  !before || !after ? "samples"
                                  : side == 0       ? "before"
                                                    : "after",
                                  Series::Kind::Scatter);
        for (const Round& round : sides[side]->rounds) {
            for (const double time : round.timesUs) {
                if (drawable(time)) {
                    series.points.push_back(
                        {series.points.size() + 1.0, time,
                         fmt::format("{}, round {}", timeText(time), round.number)});
                }
            }
        }
        thin(series.points);
        addUnlessEmpty(chart, std::move(series));
    }
    chart.x = linearAxis("Sample", 0, extentOf(chart.series, &Point::x).high + 1, 1);
    const auto [low, high] = extentOf(chart.series, &Point::y);
    chart.y = high > low * 5 ? logarithmicAxis("Time", low, high, shortTimeText)
                             : linearAxis("Time", low * 0.995, high * 1.005, 0, shortTimeText);
    return chart;
}

Chart scalingChart(std::span<const Sweep> sweeps, std::span<const Boundary> boundaries) {
    Chart chart{"scaling", sweeps.size() > mostSeries ? "Speed-up of the cases that scale worst"
                                                      : "Speed-up by thread count"};
    for (size_t n = 0; n < std::min(sweeps.size(), mostSeries); ++n) {
        Series series = nthSeries(n, sweeps[n].caseText);
        for (const SweepPoint& point : sweeps[n].points) {
            if (drawable(point.speedup)) {
                series.points.push_back({static_cast<double>(point.threads), point.speedup,
                                         onThreads(factorText(point.speedup), point.threads)});
            }
        }
        addUnlessEmpty(chart, std::move(series));
    }
    addIdealSpeedup(chart);
    chart.x = threadsAxis(chart.series);
    for (const Boundary& boundary : boundaries) {
        if (boundary.threads >= chart.x.min &&
            boundary.threads < extentOf(chart.series, &Point::x).high) {
            chart.x.references.push_back(boundary.threads);
            chart.x.title += fmt::format(" · beyond {}: {}", boundary.threads, boundary.beyond);
        }
    }
    fitLogarithmicY(chart, "Speed-up");
    return chart;
}

Chart scalingChart(const Comparison& comparison, size_t index) {
    const CaseVerdict& verdict = comparison.cases.at(index);
    const std::array sides{std::pair(&comparison.before, verdict.before),
                           std::pair(&comparison.after, verdict.after)};
    Chart chart{"scaling", comparison.after.results[verdict.after].key.caseText};
    for (size_t side = 0; side < sides.size(); ++side) {
        const auto& results = sides[side].first->results;
        const ResultKey& key = results[sides[side].second].key;
        Series series = nthSeries(side, side == 0 ? "before" : "after");
        for (const Result& result : results) {
            if (result.key.caseText == key.caseText && result.key.backend == key.backend &&
                result.key.threads > 0 && result.status == Status::Ok && drawable(result.timeUs)) {
                series.points.push_back({static_cast<double>(*result.key.threads), *result.timeUs,
                                         onThreads(timeText(result.timeUs), *result.key.threads)});
            }
        }
        if (series.points.size() > 1) {
            std::ranges::sort(series.points, {}, &Point::x);
            chart.series.push_back(std::move(series));
        }
    }
    chart.x = threadsAxis(chart.series);
    fitLogarithmicY(chart, "Time", shortTimeText);
    return chart;
}

Chart ratesChart(const Run& run) {
    struct Unit {
        const char* name;
        std::optional<double> (*rate)(const Result&);
    };
    constexpr std::array units{Unit{"Tokens/s", tokensPerSecondOf}, Unit{"GFLOPS", gflopsOf},
                               Unit{"GB/s", gigabytesPerSecondOf}};
    const Unit unit = std::ranges::max(units, {}, [&](const Unit& each) {
        return std::ranges::count_if(run.results, drawable, each.rate);
    });

    Chart chart{"rates", fmt::format("{} by the time of one evaluation", unit.name)};
    std::map<std::string_view, size_t> seriesOfOp;
    for (const Result& result : run.results) {
        const auto rate = unit.rate(result);
        if (result.status != Status::Ok || !drawable(rate) || !drawable(result.timeUs)) {
            continue;
        }
        const std::string_view text = result.key.caseText;
        const std::string_view op = text.substr(0, text.find('('));
        const size_t n =
            seriesOfOp.try_emplace(op, std::min(seriesOfOp.size(), mostSeries)).first->second;
        if (n == chart.series.size()) {
            chart.series.push_back(
                nthSeries(n, n < mostSeries ? op : "others", Series::Kind::Scatter));
        }
        chart.series[n].points.push_back(
            {*result.timeUs, *rate, fmt::format("{}: {} {}", text, numberText(rate), unit.name)});
    }
    for (Series& series : chart.series) {
        std::ranges::sort(series.points, {}, &Point::x);
        thin(series.points);
    }
    const auto [shortest, longest] = extentOf(chart.series, &Point::x);
    chart.x = logarithmicAxis("Time", shortest, longest, shortTimeText);
    fitLogarithmicY(chart, unit.name);
    return chart;
}

Chart loopChart(std::span<const LoopScaling> loops, LoopMeasure measure) {
    struct Measure {
        const char* name;
        const char* title;
        std::optional<double> (*value)(const LoopPoint&);
    };
    // In the order of LoopMeasure.
    constexpr std::array measures{
        Measure{"efficiency", "Efficiency", [](const LoopPoint& p) { return p.efficiency; }},
        Measure{"speedup", "Speed-up", [](const LoopPoint& p) { return p.speedup; }},
        Measure{"thread-time", "Slowest thread (s)",
                [](const LoopPoint& p) { return p.measured.maxThreadSeconds; }},
        Measure{"coverage", "Coverage (%)",
                [](const LoopPoint& p) { return p.measured.coverage; }}};
    const Measure& chosen = measures.at(static_cast<size_t>(measure));

    Chart chart{chosen.name, fmt::format("{} by thread count", chosen.title)};
    // A loop keeps its place, and so its colour, in every measure's chart.
    for (size_t n = 0; n < std::min(loops.size(), mostSeries); ++n) {
        Series series = nthSeries(n, loops[n].title);
        for (const LoopPoint& point : loops[n].points) {
            const int threads = point.measured.threads;
            if (const auto value = chosen.value(point); drawable(value) && threads > 0) {
                series.points.push_back(
                    {static_cast<double>(threads), *value,
                     onThreads(numberText(value), threads) + (point.thin ? ", few samples" : "")});
            }
        }
        addUnlessEmpty(chart, std::move(series));
    }
    const double highest = extentOf(chart.series, &Point::y).high;
    if (measure == LoopMeasure::Speedup) {
        addIdealSpeedup(chart);
        fitLogarithmicY(chart, chosen.title);
    } else if (measure == LoopMeasure::Efficiency) {
        chart.y = linearAxis(chosen.title, 0, std::max(highest, 1.0) * 1.02);
        chart.y.references = {1};
    } else {
        chart.y = linearAxis(chosen.title, 0, highest * 1.02);
    }
    chart.x = threadsAxis(chart.series);
    return chart;
}

Chart splitChart(std::span<const ProfilePoint> runs) {
    constexpr std::array parts{
        std::pair("work", &TimeSplit::work), std::pair("serial", &TimeSplit::serial),
        std::pair("imbalance", &TimeSplit::imbalance), std::pair("barriers", &TimeSplit::barriers)};
    Chart chart{"split",
                "Work and waiting of all threads together",
                {.title = "Threads", .min = -0.6, .max = static_cast<double>(runs.size()) - 0.4}};
    std::vector<double> heights(runs.size());
    for (size_t n = 0; n < parts.size(); ++n) {
        Series series{.name = parts[n].first,
                      .kind = Series::Kind::Bars,
                      .hue = static_cast<int>(n),
                      .barWidth = 0.7};
        for (size_t i = 0; i < runs.size(); ++i) {
            const double microseconds =
                runs[i].split.value_or(TimeSplit{}).*parts[n].second * runs[i].threads * 1e6;
            if (drawable(microseconds)) {
                series.points.push_back(
                    {static_cast<double>(i), heights[i] + microseconds,
                     onThreads(series.name + ": " + timeText(microseconds), runs[i].threads),
                     heights[i]});
                heights[i] += microseconds;
            }
        }
        addUnlessEmpty(chart, std::move(series));
    }
    for (size_t i = 0; i < runs.size(); i += 1 + runs.size() / 17) {
        chart.x.ticks.push_back({static_cast<double>(i), std::to_string(runs[i].threads)});
    }
    chart.y =
        linearAxis("Thread time", 0, extentOf(chart.series, &Point::y).high, 0, shortTimeText);
    return chart;
}

Chart explainedChart(const LoopAnalysis& analysis) {
    Chart chart{"explained", "Sampled time that the loops explain"};
    Series series = nthSeries(0, "listed loops");
    for (const ProfilePoint& run : analysis.runs) {
        if (drawable(run.explained) && run.threads > 0) {
            series.points.push_back({static_cast<double>(run.threads), *run.explained,
                                     onThreads(percentText(run.explained), run.threads)});
        }
    }
    addUnlessEmpty(chart, std::move(series));
    chart.x = threadsAxis(chart.series);
    chart.y = linearAxis("Share (%)", 0, std::max(100.0, extentOf(chart.series, &Point::y).high));
    return chart;
}

} // namespace opscope
