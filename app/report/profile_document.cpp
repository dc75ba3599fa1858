#include "app/report/profile_document.h"

#include "app/report/charts.h"
#include "app/report/profile_tables.h"
#include "app/report/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

void addLoopsAt(Sections& sections, const Run& run, const LoopAnalysis& analysis, int threads,
                Sections::Weight weight) {
    constexpr double leastShown = 0.5; // percent
    constexpr double leastThinShown = 2;
    const bool isMeasured = !analysis.runs.empty() && analysis.runs.front().split;
    const TableSource source =
        without(loopTable(run.loops, analysis, threads),
                !sections.brief() ? std::vector<std::string>{}
                : isMeasured      ? std::vector<std::string>{"Source", "Active"}
                                  : std::vector<std::string>{"Source", "Reported"});
    std::vector<size_t> rows = allRows(source);
    if (analysis.runs.size() > 1) {
        std::erase_if(rows, [&](size_t row) { return !analysis.loops[row].at(threads); });
    }
    double leftOut = 0;
    const size_t brief = std::erase_if(rows, [&](size_t row) {
        const LoopPoint* point = analysis.loops[row].at(threads);
        const bool isBrief =
            sections.brief() && isMeasured && point != nullptr &&
            point->measured.maxThreadShareOfWall < (point->thin ? leastThinShown : leastShown);
        leftOut += isBrief ? point->measured.coverage.value_or(0) : 0;
        return isBrief;
    });
    sections.addRows(threads > 0 ? "Loops on " + countText(threads, "thread") : "Loops", source,
                     rows, weight);
    if (brief > 0) {
        sections.add({"",
                      {Paragraph{fmt::format("{} with {} of the time: --all lists them.",
                                             countText(brief, "briefer row"), percentText(leftOut)),
                                 Tone::Muted}}});
    }
}

} // namespace

void addProfile(Sections& sections, const Run& run, std::string title, Length length) {
    const LoopAnalysis analysis = analyseLoops(run.loops);
    const int most = analysis.runs.empty() ? 0 : analysis.runs.back().threads;
    const bool isSweep = analysis.runs.size() > 1;
    std::string text = countText(
        std::ranges::count_if(run.loops, [](auto& loop) { return loop.kind == row_kind::loop; }),
        "loop");
    if (isSweep) {
        text += fmt::format(" on {} to {} threads", analysis.runs.front().threads, most);
    }
    sections.add({std::move(title), {Paragraph{text}, Bullets{analysis.findings}}});
    if (run.results.empty()) {
        sections.addWarnings(run.notes);
    }
    if (isSweep && !sections.brief()) {
        sections.addCharts("", {loopChart(analysis.loops, LoopMeasure::MaxThreadSeconds),
                                loopChart(analysis.loops, LoopMeasure::Efficiency)});
    }
    addLoopsAt(sections, run, analysis, most, Sections::Weight::Lead);
    if (!isSweep) {
        return;
    }
    const auto sweep = run.results.empty() ? sweepOf("whole program", analysis.runs) : std::nullopt;
    const auto boundaries = boundariesOf(run);
    sections.add(
        {"Thread counts",
         {tableOf(threadCountTable(analysis.runs)),
          Bullets{sweep ? boundaryFindings(*sweep, boundaries) : std::vector<std::string>()}}});
    sections.add({"The gap to ideal scaling",
                  {gapTable(gapsOf(analysis.runs,
                                   length == Length::Full ? Pairs::All : Pairs::FromFewest))}});
    if (!sections.brief()) {
        sections.addCharts("", {sweep ? scalingChart({&*sweep, 1}, boundaries) : Chart{},
                                analysis.runs.front().split ? splitChart(analysis.runs)
                                                            : explainedChart(analysis)});
        for (const ProfilePoint& other : std::span(analysis.runs).first(analysis.runs.size() - 1)) {
            addLoopsAt(sections, run, analysis, other.threads, Sections::Weight::Detail);
        }
    }
}

Document profileDiffDocument(const Comparison& comparison, std::span<const size_t> cases,
                             Length length) {
    constexpr double leastShown = 0.005;
    Document document{
        fmt::format("Loops of {} and {}", runName(comparison.before), runName(comparison.after))};
    Sections sections(document, length);
    for (const size_t index : cases) {
        const auto diff = diffProfiles(comparison, index);
        if (!diff) {
            continue;
        }
        const CaseVerdict& verdict = comparison.cases[index];
        const Result& after = comparison.after.results[verdict.after];
        const TableSource source = diffTable(comparison, *diff);
        std::vector<size_t> rows = allRows(source);
        std::erase_if(rows, [&](size_t row) {
            const LoopChange& each = diff->rows[row];
            return length != Length::Full && std::max(each.beforeSeconds, each.afterSeconds) <
                                                 leastShown * *after.timeUs / 1e6;
        });
        sections.add(
            {fmt::format("{} on {}", after.key.caseText, countText(*after.key.threads, "thread")),
             {Paragraph{verdictText(verdict.verdict, comparison.tolerance) + ": " +
                            changeText(verdict.ratio),
                        toneOf(verdict.verdict)},
              Bullets{diff->findings}, tableOf(source, rows)}});
    }
    return document;
}

} // namespace opscope
