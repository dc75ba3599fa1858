#include "app/report/history.h"

#include "app/report/axes.h"
#include "app/report/charts.h"
#include "app/report/json_writer.h"
#include "app/report/sections.h"
#include "app/report/table_source.h"
#include "app/report/text.h"
#include "app/report/writers.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

using enum Column::Kind;

// Fewer cannot tell a step from noise.
constexpr size_t fewestPoints = 6;

const Version& versionAt(const History& history, const Timeline& timeline, size_t point) {
    return history.versions[timeline.points[point].version];
}

Cell timeCell(double timeUs) { return {timeText(timeUs), timeUs}; }

/// Ends a table with the columns that tell timelines apart, but for those in which none differs.
Table withTimelines(Table table, const History& history, auto timelineOf) {
    const auto add = [&](Column column, auto cellOf) {
        const bool differs = std::ranges::any_of(history.timelines, [&](const Timeline& each) {
            return cellOf(each).text != cellOf(history.timelines.front()).text;
        });
        if (differs || column.kind == Code) {
            table.columns.push_back(std::move(column));
            for (size_t row = 0; row < table.rows.size(); ++row) {
                table.rows[row].push_back(cellOf(timelineOf(row)));
            }
        }
    };
    add({"Machine"}, [](const Timeline& each) { return Cell{each.machine}; });
    add({"Backend"}, [](const Timeline& each) { return Cell{each.key.backend}; });
    add({"Threads", Number}, [](const Timeline& each) { return countCell(each.key.threads); });
    add({"Setup"}, [](const Timeline& each) { return Cell{each.setup}; });
    add({"Case", Code}, [](const Timeline& each) { return Cell{each.key.caseText}; });
    return tableOf(sourceOf(std::move(table)));
}

std::string noteOn(const History& history, const Step& step) {
    const Timeline& timeline = history.timelines[step.timeline];
    const LevelChange& change = step.change;
    std::string note = versionAt(history, timeline, change.at).subject;
    if (change.earliest != change.latest) {
        note += fmt::format("{}may be from {} to {}", note.empty() ? "" : "; ",
                            versionAt(history, timeline, change.earliest).name,
                            versionAt(history, timeline, change.latest).name);
    }
    for (const char* lead = note.empty() ? "also changed: " : "; also changed: ";
         const auto& fact : step.alsoChanged) {
        note += lead + fact;
        lead = ", ";
    }
    return note;
}

Document historyDocument(const History& history, Length length) {
    constexpr size_t mostCharts = 6;
    Document document{"History"};
    Sections sections(document, length);
    const bool isWorse = !history.steps.empty() && history.steps.front().ratio > 1;
    sections.add({"", {Paragraph{historyHeadline(history), isWorse ? Tone::Bad : Tone::Plain}}});
    sections.addWarnings(historyWarnings(history));
    const TableSource steps = sourceOf(stepsTable(history));
    sections.addRows("Steps, worst first", steps, allRows(steps), Sections::Weight::Lead);
    if (!history.steps.empty()) {
        sections.add({"", {Paragraph{"--open STEP shows one as a comparison.", Tone::Muted}}});
    }
    std::vector<Chart> charts;
    for (size_t i = 0; !sections.brief() && i < std::min(history.steps.size(), mostCharts); ++i) {
        charts.push_back(timelineChart(history, history.timelines[history.steps[i].timeline]));
    }
    sections.addCharts("", std::move(charts));
    const TableSource timelines = sourceOf(timelinesTable(history));
    sections.addRows("Series", timelines, allRows(timelines), Sections::Weight::Detail);
    return document;
}

void putTimeline(JsonWriter& json, const Timeline& timeline) {
    putKey(json, timeline.key);
    json.text("machine", timeline.machine);
    json.text("setup", timeline.setup);
}

void putHistory(JsonWriter& json, const History& history) {
    json.text("headline", historyHeadline(history));
    json.texts("warnings", historyWarnings(history));
    json.objects("steps", history.steps, [&](const Step& step) {
        const Timeline& timeline = history.timelines[step.timeline];
        const LevelChange& change = step.change;
        putTimeline(json, timeline);
        json.number("ratio", step.ratio);
        json.number("before_us", std::exp(change.before));
        json.number("after_us", std::exp(change.after));
        json.text("commit", versionAt(history, timeline, change.at).name);
        json.text("previous_commit", versionAt(history, timeline, change.at - 1).name);
        json.text("earliest_commit", versionAt(history, timeline, change.earliest).name);
        json.text("latest_commit", versionAt(history, timeline, change.latest).name);
        json.id("before_run", timeline.points[change.at - 1].run);
        json.id("after_run", timeline.points[change.at].run);
        json.texts("also_changed", step.alsoChanged);
    });
    json.objects("series", history.timelines, [&](const Timeline& timeline) {
        putTimeline(json, timeline);
        json.number("noise", timeline.levels.noise);
        json.objects("points", timeline.points, [&](const HistoryPoint& point) {
            json.text("commit", history.versions[point.version].name);
            json.id("run", point.run);
            json.number("time_us", point.timeUs);
        });
    });
    json.end();
}

} // namespace

std::string historyHeadline(const History& history) {
    if (history.timelines.empty()) {
        return "No case has been measured at two commits on one machine.";
    }
    const size_t slower =
        std::ranges::count_if(history.steps, [](auto& step) { return step.ratio > 1; });
    const auto longest = std::ranges::max_element(history.timelines, {},
                                                  [](auto& each) { return each.points.size(); });
    return fmt::format("{} slower and {} faster, of {:g}% or more, in {} series over up to {}",
                       countText(slower, "step"), history.steps.size() - slower,
                       100 * history.tolerance, history.timelines.size(),
                       countText(longest->points.size(), "commit"));
}

std::vector<std::string> historyWarnings(const History& history) {
    std::vector<std::string> warnings;
    const auto warn = [&](auto holds, std::string_view what) {
        if (const auto count = std::ranges::count_if(history.timelines, holds); count > 0) {
            warnings.push_back(fmt::format("{} of the series {}", count, what));
        }
    };
    warn([](const Timeline& each) { return !each.isInCommitOrder; },
         "are in the order of measuring, since their runs do not place their commits; opscope "
         "history --repo DIR takes the order from git.");
    warn([](const Timeline& each) { return each.points.size() < fewestPoints; },
         "have too few commits to show a step; compare their runs instead.");
    warn(
        [&](const Timeline& each) {
            return each.points.size() >= fewestPoints && each.levels.noise > history.tolerance;
        },
        "vary by more than the tolerance from commit to commit, which hides small steps. Comparing "
        "each commit with one standing build removes most of that.");
    if (history.runsOffTheLine > 0) {
        warnings.push_back(fmt::format("Left out: {} of no commit on the branch's main line.",
                                       countText(history.runsOffTheLine, "run")));
    }
    return warnings;
}

Table stepsTable(const History& history) {
    Table table{{{"Step", Number},
                 {"Change", Number, "In time, from one level to the next: positive is slower"},
                 {"Before", Number, "The median time of the level"},
                 {"After", Number, "The median time of the level"},
                 {"Last old", Text, "The last commit that was measured at the old level"},
                 {"First new", Text, "The first commit that was measured at the new level"},
                 {"Note", Text, "The commit's subject, and what else to know", true}}};
    for (const Step& step : history.steps) {
        const Timeline& timeline = history.timelines[step.timeline];
        table.rows.push_back(
            {countCell(std::ssize(table.rows) + 1),
             {changeText(step.ratio), step.ratio, step.ratio > 1 ? Tone::Bad : Tone::Good},
             timeCell(std::exp(step.change.before)),
             timeCell(std::exp(step.change.after)),
             {versionAt(history, timeline, step.change.at - 1).name},
             {versionAt(history, timeline, step.change.at).name},
             {noteOn(history, step)}});
    }
    return withTimelines(std::move(table), history, [&](size_t row) -> const Timeline& {
        return history.timelines[history.steps[row].timeline];
    });
}

Table timelinesTable(const History& history) {
    Table table{{{"Commits", Number},
                 {"Steps", Number},
                 {"Noise", Number, "The deviation from commit to commit, apart from steps"},
                 {"First", Number, "The time at the first commit"},
                 {"Last", Number, "The time at the last commit"}}};
    for (const Timeline& timeline : history.timelines) {
        const double noise = 100 * timeline.levels.noise;
        table.rows.push_back(
            {countCell(std::ssize(timeline.points)), countCell(std::ssize(timeline.levels.changes)),
             timeline.points.size() < fewestPoints ? Cell{} : Cell{percentText(noise), noise},
             timeCell(timeline.points.front().timeUs), timeCell(timeline.points.back().timeUs)});
    }
    return withTimelines(std::move(table), history,
                         [&](size_t row) -> const Timeline& { return history.timelines[row]; });
}

Chart timelineChart(const History& history, const Timeline& timeline) {
    constexpr size_t wantedTicks = 5;
    const size_t count = timeline.points.size();
    const auto end = static_cast<double>(count) - 0.5;
    Chart chart{"history", timeline.key.caseText, Axis{.title = "Commit", .min = -0.5, .max = end}};
    Series times = nthSeries(0, "measured", Series::Kind::Scatter);
    for (size_t i = 0; i < count; ++i) {
        const Version& version = versionAt(history, timeline, i);
        const double timeUs = timeline.points[i].timeUs;
        if (drawable(timeUs)) {
            times.points.push_back(
                {static_cast<double>(i), timeUs,
                 fmt::format("{}: {} {}", version.name, timeText(timeUs), version.subject)});
        }
        if (const size_t every = count / wantedTicks + 1; i % every == every / 2) {
            chart.x.ticks.push_back({static_cast<double>(i), elided(version.name, 12)});
        }
    }
    chart.series.push_back(std::move(times));
    Series levels{.name = "level", .hue = 1};
    for (const LevelChange& change : timeline.levels.changes) {
        const double edge = static_cast<double>(change.at) - 0.5;
        if (levels.points.empty()) {
            levels.points.push_back({-0.5, std::exp(change.before)});
        }
        levels.points.push_back({edge, levels.points.back().y});
        levels.points.push_back({edge, std::exp(change.after)});
    }
    if (!levels.points.empty()) {
        levels.points.push_back({end, levels.points.back().y});
        chart.series.push_back(std::move(levels));
    }
    const auto [low, high] = extentOf(chart.series, &Point::y);
    chart.y = linearAxis("Time", low / (1 + history.tolerance), high * (1 + history.tolerance), 0,
                         shortTimeText);
    return chart;
}

void writeHistory(const Output& output, const History& history) {
    if (output.format == Format::Json) {
        JsonWriter json(output.stream);
        putHistory(json, history);
    } else if (output.format == Format::Csv) {
        writeDocument(output, {"", {{"", {stepsTable(history)}}}});
    } else {
        writeDocument(output, historyDocument(history, lengthFor(output)));
    }
}

} // namespace opscope
