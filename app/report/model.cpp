#include "app/report/model.h"

#include "app/report/axes.h"
#include "app/report/charts.h"
#include "app/report/table_source.h"
#include "app/report/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

using enum Column::Kind;

Cell speedCell(std::optional<double> ratio, const std::optional<Interval>& interval) {
    if (!ratio) {
        return {};
    }
    const Tone tone = !interval            ? Tone::Plain
                      : interval->low > 1  ? Tone::Bad
                      : interval->high < 1 ? Tone::Good
                                           : Tone::Plain;
    return {speedChangeText(*ratio), 1 / *ratio, tone};
}

Cell intervalCell(const std::optional<Interval>& interval) {
    return {interval ? speedIntervalText(*interval) : "", {}, Tone::Muted};
}

Cell rateCell(std::optional<double> rate) { return {numberText(rate), rate}; }
Cell timeCell(double timeUs) { return timeUs > 0 ? Cell{timeText(timeUs), timeUs} : Cell{}; }

Cell shareCell(double fraction) { return {percentText(100 * fraction), 100 * fraction}; }

Cell costCell(double fraction, Tone tone) {
    return {fmt::format("{:+.2f}%", 100 * fraction), 100 * fraction, tone};
}

bool isOnePlace(std::span<const Impact> impacts) {
    return std::ranges::all_of(impacts, [&](const Impact& each) {
        return each.backend == impacts.front().backend && each.threads == impacts.front().threads;
    });
}

std::string shortPhaseText(const Impact& impact, std::span<const Impact> all) {
    return isOnePlace(all) ? std::string(nameOf(impact.phase)) : phaseText(impact);
}

void addCosts(Sections& sections, const Comparison& comparison, std::span<const Impact> impacts) {
    Table table{{{"Phase"},
                 {"Cost", Number, "The time that the change adds to a pass of the model"},
                 {"Share", Number, "Of a pass before"},
                 {"Change", Number, "In the case's own time"},
                 {"Role"},
                 {"Case", Code}}};
    for (const Impact& impact : impacts) {
        if (impact.uncovered.unmeasured > 0) {
            continue;
        }
        for (const auto& [cost, what] : {std::pair(impact.graphCost, "other ops or shapes"),
                                         std::pair(impact.hostCost, "time between graphs")}) {
            if (cost > comparison.tolerance / 3) {
                table.rows.push_back({{shortPhaseText(impact, impacts)},
                                      costCell(cost, Tone::Bad),
                                      {},
                                      {},
                                      {what},
                                      {}});
            }
        }
        for (const CaseCost& cost : impact.costs) {
            const CaseVerdict& verdict = comparison.cases[cost.verdict];
            if (verdict.verdict == Verdict::Slower) {
                table.rows.push_back({{shortPhaseText(impact, impacts)},
                                      costCell(cost.cost, Tone::Bad),
                                      shareCell(cost.share),
                                      {changeText(verdict.ratio), verdict.ratio},
                                      {cost.roles},
                                      {comparison.after.results[verdict.after].key.caseText}});
            }
        }
    }
    std::ranges::sort(table.rows, std::greater(), [](const auto& row) { return row[1].number; });
    const TableSource source = sourceOf(std::move(table));
    sections.addRows("What the slowdowns cost", source, allRows(source), Sections::Weight::Lead);
}

Table speedTable(std::span<const Impact> impacts, const Comparison* comparison) {
    Table table{
        {{"Phase"},
         {"Tokens", Number, "In one pass through the model"},
         {"Before", Number, "Tokens/s, from the sum of its ops' times"},
         {comparison != nullptr ? "After" : "Speed", Number, "From the sum of its ops' times"},
         {"Predicted", Number, "The change in speed: negative is slower"},
         {"95% interval", Number},
         {"Confirmed", Number, "The change in speed under the builds' own llama-bench"},
         {"Its interval", Number},
         {"llama-bench", Number, "Its tokens/s, before and after"},
         {"Not covered", Number, "The share of the time in ops that could not be timed"}}};
    for (const Impact& impact : impacts) {
        const bool isWhole = impact.uncovered.unmeasured == 0;
        std::vector<Cell> row{{shortPhaseText(impact, impacts)},
                              {fmt::format("{:.4g}", impact.tokens[1]), impact.tokens[1]},
                              comparison != nullptr ? rateCell(impact.tokensPerSecond(0)) : Cell{},
                              rateCell(impact.tokensPerSecond(1)),
                              isWhole ? speedCell(impact.ratio, impact.interval) : Cell{},
                              isWhole ? intervalCell(impact.interval) : Cell{}};
        if (impact.confirmation) {
            const CaseVerdict& verdict = comparison->cases[*impact.confirmation];
            row.insert(row.end(),
                       {speedCell(verdict.ratio, verdict.interval), intervalCell(verdict.interval),
                        Cell{numberText(impact.confirmedTokensPerSecond[0]) + " → " +
                             numberText(impact.confirmedTokensPerSecond[1])}});
        }
        row.resize(table.columns.size());
        row.back() = impact.uncovered.share > 0 ? shareCell(impact.uncovered.share) : Cell{};
        table.rows.push_back(std::move(row));
    }
    return tableOf(sourceOf(std::move(table)));
}

std::vector<std::string> coverageNotes(std::span<const Impact> impacts) {
    std::vector<std::string> notes;
    for (const Impact& impact : impacts) {
        const Uncovered& uncovered = impact.uncovered;
        const auto phase = shortPhaseText(impact, impacts);
        if (uncovered.unmeasured > 0) {
            notes.push_back(fmt::format("Of {}, {} not measured, so its speed is not predicted.",
                                        phase,
                                        countText(uncovered.unmeasured, "case") +
                                            (uncovered.unmeasured == 1 ? " was" : " were")));
        }
        if (const size_t rated = uncovered.failed - uncovered.ofUnknownTime; rated > 0) {
            notes.push_back(fmt::format(
                "Not covered in {}: {} of the time{}, in {} that did not run, or not correctly.",
                phase, percentText(100 * uncovered.share),
                uncovered.isEstimate ? " (estimated from their work)" : "",
                countText(rated, "case")));
        }
        if (uncovered.ofUnknownTime > 0) {
            notes.push_back(fmt::format("Not covered in {}: {} of unknown time.", phase,
                                        countText(uncovered.ofUnknownTime, "case")));
        }
    }
    return notes;
}

} // namespace

std::string phaseText(const Impact& impact) {
    return std::string(nameOf(impact.phase)) + (impact.backend.empty() ? "" : " on ") +
           impact.backend + (impact.threads ? " with " + countText(*impact.threads, "thread") : "");
}

Section speedSection(std::span<const Impact> impacts, const Comparison* comparison) {
    return {"Speed of " + impacts.front().model + ", in tokens/s",
            {speedTable(impacts, comparison), Bullets{coverageNotes(impacts)}}};
}

Table partsTable(const Impact& impact, bool isCompared) {
    Table table{{{"Op"},
                 {"Role", Text, "The weight that it uses, or the tensor that it makes"},
                 {"Calls", Number, "In one pass"},
                 {.title = "Share", .kind = Number, .help = "Of a pass after", .bar = true},
                 {"Before", Number, "All its calls in one pass"},
                 {isCompared ? "After" : "Time", Number, "All its calls in one pass"},
                 {"Change", Number, "In time: positive is slower"},
                 {"Cost", Number, "The time that the change adds to a pass"}}};
    for (const ModelPart& part : impact.parts) {
        const auto [before, after] = part.timeUs;
        std::vector<Cell> row{
            {part.op},
            {part.role},
            {fmt::format("{:.4g}", part.calls[after > 0 ? 1 : 0]), part.calls[after > 0 ? 1 : 0]},
            after > 0 ? shareCell(after / impact.passUs[1]) : Cell{},
            isCompared ? timeCell(before) : Cell{},
            timeCell(after)};
        if (isCompared && impact.passUs[0] > 0) {
            row.push_back(before == 0  ? Cell{"new"}
                          : after == 0 ? Cell{"gone"}
                                       : Cell{changeText(after / before), after / before});
            row.push_back(costCell((after - before) / impact.passUs[0], Tone::Plain));
        }
        row.resize(table.columns.size());
        table.rows.push_back(std::move(row));
    }
    return tableOf(sourceOf(std::move(table)));
}

Chart partsChart(const Impact& impact, bool isCompared) {
    constexpr size_t mostParts = 7;
    const size_t shown = std::min(impact.parts.size(), mostParts);
    const size_t places = shown + (shown < impact.parts.size() ? 1 : 0);
    Chart chart{"model", "One pass of " + phaseText(impact),
                Axis{.min = -0.6, .max = static_cast<double>(places) - 0.4}};
    for (size_t side = isCompared ? 0 : 1; side < 2 && places > 0; ++side) {
        Series series = nthSeries(isCompared ? side : 0,
                                  !isCompared ? "time"
                                  : side == 0 ? "before"
                                              : "after",
                                  Series::Kind::Bars);
        series.barWidth = isCompared ? 0.38 : 0.7;
        const double shift = isCompared ? 0.4 * static_cast<double>(side) - 0.2 : 0;
        double restUs = impact.passUs[side];
        chart.x.ticks.clear();
        for (size_t i = 0; i < places; ++i) {
            const ModelPart part =
                i < shown ? impact.parts[i] : ModelPart{"", "the rest", {}, {restUs, restUs}};
            restUs -= part.timeUs[side];
            const auto at = static_cast<double>(i);
            chart.x.ticks.push_back({at, part.role == "-" ? part.op : part.role});
            series.points.push_back(
                {at + shift, part.timeUs[side],
                 fmt::format("{} {}: {}", part.op, part.role, timeText(part.timeUs[side]))});
        }
        chart.series.push_back(std::move(series));
    }
    chart.y = linearAxis("Time", 0, extentOf(chart.series, &Point::y).high, 0, shortTimeText);
    return chart;
}

void addModelLead(Sections& sections, const Comparison& comparison,
                  std::span<const Impact> impacts) {
    if (!impacts.empty()) {
        sections.add(speedSection(impacts, &comparison));
        addCosts(sections, comparison, impacts);
    }
}

void addModelParts(Sections& sections, std::span<const Impact> impacts, bool isCompared) {
    constexpr size_t mostBriefParts = 10;
    for (const Impact& impact : impacts) {
        Table table = partsTable(impact, isCompared);
        const size_t shown =
            sections.brief() ? std::min(table.rows.size(), mostBriefParts) : table.rows.size();
        const size_t rest = table.rows.size() - shown;
        table.rows.resize(shown);
        Section section{"Where the time goes: " + shortPhaseText(impact, impacts), {table}};
        if (rest > 0) {
            section.blocks.emplace_back(
                Paragraph{countText(rest, "smaller part") + ": --all lists them.", Tone::Muted});
        }
        sections.add(std::move(section));
        if (!sections.brief()) {
            sections.addCharts("", {partsChart(impact, isCompared)});
        }
    }
}

void addModelSections(Sections& sections, const Run& run) {
    auto impacts = impactsOf(run);
    // A run that only checks has no times to add up.
    std::erase_if(impacts, [](const Impact& impact) { return impact.parts.empty(); });
    if (!impacts.empty()) {
        sections.add(speedSection(impacts, nullptr));
        addModelParts(sections, impacts, false);
    }
}

} // namespace opscope
