#include "app/report/charts.h"
#include "app/report/model.h"
#include "app/report/sections.h"
#include "app/report/text.h"
#include "db/analysis/summary.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace opscope {
namespace {

using enum Sections::Weight;

constexpr size_t mostSampleCharts = 4;

Tone headlineTone(const Comparison& comparison) {
    Tone tone = Tone::Plain;
    for (const CaseVerdict& verdict : comparison.cases) {
        if (toneOf(verdict.verdict) == Tone::Bad) {
            return Tone::Bad;
        }
        tone = verdict.verdict == Verdict::Faster ? Tone::Good : tone;
    }
    return tone;
}

std::string contextText(const Comparison& comparison, const SharedKey& shared, bool hasModel) {
    std::string text = comparison.id == 0 ? "" : fmt::format("Comparison {}: ", comparison.id);
    text += fmt::format("{}{}, measured {}. {} are in time, so + is slower",
                        countText(comparison.cases.size(), "case"), shared.text,
                        comparison.paired ? "together" : "apart",
                        hasModel ? "Their changes" : "Changes");
    return text + ".";
}

/// Names the level of the intervals in their column's title, where these cases share one.
TableSource withConfidence(TableSource source, const Comparison& comparison,
                           std::span<const size_t> cases) {
    std::optional<double> level;
    for (const size_t index : cases) {
        if (const auto& interval = comparison.cases[index].interval) {
            if (level && level != interval->confidence) {
                return source;
            }
            level = interval->confidence;
        }
    }
    if (level > 0 && level < 1) {
        // Enough places that it never rounds to 100.
        const int places =
            std::max(0, static_cast<int>(std::ceil(-std::log10(1 - *level) - 0.01)) - 2);
        std::ranges::find(source.columns, "Interval", &Column::title)->title =
            fmt::format("{:.{}f}% interval", *level * 100, places);
    }
    return source;
}

void addMeans(Sections& sections, const Summary& summary, const SharedKey& shared) {
    const TableSource source = without(meansTable(summary.groups), shared.columns);
    std::vector<size_t> rows = allRows(source);
    // With many groups, the overall means and those that moved are the ones worth the space.
    const auto rest = std::ranges::stable_partition(rows, [&](size_t row) {
        return rows.size() <= 12 || summary.groups[row].changed ||
               summary.groups[row].name == "all";
    });
    const size_t leading = rows.size() - rest.size();
    sections.addRows("Geometric means", source, std::span(rows).first(leading), Lead);
    if (!sections.brief()) {
        sections.addRows("Other geometric means", source, std::span(rows).subspan(leading), Detail);
    }
}

void addUnmatched(Sections& sections, const Comparison& comparison) {
    const TableSource source = unmatchedTable(comparison);
    sections.addRows("Not compared", source, allRows(source),
                     sections.brief() || comparison.cases.empty() ? Lead : Detail);
}

std::vector<Chart> sampleCharts(const Comparison& comparison, std::span<const size_t> cases) {
    std::vector<Chart> charts;
    for (const size_t index : cases.first(std::min(cases.size(), mostSampleCharts))) {
        const CaseVerdict& verdict = comparison.cases[index];
        charts.push_back(samplesChart(&comparison.before.results[verdict.before],
                                      &comparison.after.results[verdict.after]));
    }
    if (!cases.empty()) {
        charts.push_back(scalingChart(comparison, cases.front()));
    }
    return charts;
}

} // namespace

Document comparisonDocument(const Comparison& comparison, Length length) {
    const Summary summary = summarise(comparison);
    const SharedKey shared = sharedKeyOf(comparison.after.results);
    const std::vector<Impact> impacts = impactsOf(comparison);

    // Each section has one verdict, and need not repeat it on every row.
    const TableSource cases = without(without(caseTable(comparison), shared.columns), {"Verdict"});

    std::map<Verdict, std::vector<size_t>> rows;

    std::vector<size_t> differing;
    for (const size_t index : summary.order) {
        const CaseVerdict& verdict = comparison.cases[index];
        if (verdict.verdict == Verdict::Unrated && verdict.ratio &&
            std::abs(*verdict.ratio - 1) > comparison.tolerance) {
            differing.push_back(index);
        } else {
            rows[verdict.verdict].push_back(index);
        }
    }

    Document document{runName(comparison.before) + " → " + runName(comparison.after)};
    Sections sections(document, length);
    sections.add({"",
                  {Paragraph{summary.headline, headlineTone(comparison)}, Bullets{summary.findings},
                   Paragraph{contextText(comparison, shared, !impacts.empty()), Tone::Muted}}});
    addModelLead(sections, comparison, impacts);
    sections.add({"What differs", {tableOf(differenceTable(summary.differences))}});
    sections.addWarnings(summary.warnings);
    addModelParts(sections, impacts, true);
    if (!sections.brief()) {
        sections.addCharts("", {ratioHistogram(comparison)});
    }
    const std::string tolerance = fmt::format("±{:g}%", comparison.tolerance * 100);
    const TableSource unrated = without(cases, {"Note"});
    const auto addCases = [&](std::string_view title, Verdict verdict, Sections::Weight weight) {
        sections.addRows(title, withConfidence(cases, comparison, rows[verdict]), rows[verdict],
                         weight);
    };
    addCases("Failed", Verdict::Failed, Lead);
    addCases("Slower", Verdict::Slower, Lead);
    addCases("Faster", Verdict::Faster, Lead);
    sections.addRows("Unrated, beyond " + tolerance, unrated, differing, Lead);
    addMeans(sections, summary, shared);
    addCases("Undecided", Verdict::Undecided, Detail);
    addCases("Within " + tolerance, Verdict::Same, Detail);
    sections.addRows("Unrated, within " + tolerance, unrated, rows[Verdict::Unrated], Detail);
    addUnmatched(sections, comparison);
    if (!sections.brief()) {
        sections.addCharts(
            "Samples of the largest changes",
            sampleCharts(comparison,
                         std::span(summary.order).subspan(rows[Verdict::Failed].size())));
        sections.addConditions({&comparison.before, &comparison.after});
    }
    return document;
}

} // namespace opscope
