#include "app/report/charts.h"
#include "app/report/model.h"
#include "app/report/profile_document.h"
#include "app/report/text.h"

#include <algorithm>

#include <fmt/core.h>

namespace opscope {
namespace {

using enum Column::Kind;

std::string titleOf(const Run& run) {
    const std::string name = runName(run);
    return run.id == 0 || name == fmt::format("run {}", run.id)
               ? name
               : fmt::format("{} {}: {}", run.loops.empty() ? "Run" : "Profile", run.id, name);
}

Paragraph headline(const Run& run, const SharedKey& shared) {
    std::map<Status, size_t> counts;
    for (const Result& result : run.results) {
        ++counts[result.status];
    }
    Paragraph paragraph{countText(run.results.size(), "result") + shared.text};
    const char* separator = ": ";
    for (const auto& [status, count] : counts) {
        paragraph.text += fmt::format("{}{} {}", separator, count, nameOf(status));
        paragraph.tone = toneOf(status) == Tone::Bad ? Tone::Bad : paragraph.tone;
        separator = ", ";
    }
    return paragraph;
}

/// As stored, except that a case's thread counts stand together.
std::vector<size_t> readingOrder(const Run& run, std::span<const Sweep> sweeps) {
    std::vector<const Sweep*> sweepOf(run.results.size());
    for (const Sweep& sweep : sweeps) {
        for (const SweepPoint& point : sweep.points) {
            sweepOf[point.result] = &sweep;
        }
    }
    std::vector<size_t> order;
    for (size_t i = 0; i < sweepOf.size(); ++i) {
        if (!sweepOf[i]) {
            order.push_back(i);
        } else if (sweepOf[i]->points.front().result == i) {
            std::ranges::transform(sweepOf[i]->points, std::back_inserter(order),
                                   &SweepPoint::result);
        }
    }
    return order;
}

void addResults(Sections& sections, const Run& run, std::string title) {
    const SharedKey shared = sharedKeyOf(run.results);
    const std::vector<Sweep> sweeps = sweepsOf(run);
    const TableSource results = without(resultTable(run, sweeps), shared.columns);
    const TableSource alike = without(results, {"Status"});
    std::map<Tone, std::vector<size_t>> rows;
    for (const size_t i : readingOrder(run, sweeps)) {
        rows[toneOf(run.results[i].status)].push_back(i);
    }
    const bool timed =
        std::ranges::any_of(run.results, [](auto& result) { return result.timeUs.has_value(); });

    sections.add({std::move(title),
                  {headline(run, shared), Bullets{scalingFindings(sweeps, boundariesOf(run))}}});
    sections.addWarnings(run.notes);
    addModelSections(sections, run);
    sections.addRows("Failed", results, rows[Tone::Bad], Sections::Weight::Lead);
    if (!sections.brief()) {
        sections.addCharts("", {scalingChart(sweeps, boundariesOf(run)), ratesChart(run)});
    }
    sections.addRows(timed ? "Results" : "Ok", alike, rows[Tone::Plain],
                     timed ? Sections::Weight::Result : Sections::Weight::Detail);
    if (!sections.brief() ||
        std::ranges::any_of(sweeps, [](auto& each) { return each.points.size() > 2; })) {
        const TableSource scaling = without(sweepTable(sweeps), shared.columns);
        sections.addRows("Scaling", scaling, allRows(scaling), Sections::Weight::Detail);
    }
    sections.addRows("Unsupported", alike, rows[Tone::Muted], Sections::Weight::Detail);
}

} // namespace

Document runsDocument(std::span<const Run> runs, Length length) {
    Document document{runs.size() == 1 ? titleOf(runs.front()) : countText(runs.size(), "run")};
    Sections sections(document, length);
    for (const Run& run : runs) {
        const std::string title = runs.size() == 1 ? "" : titleOf(run);
        if (!run.loops.empty()) {
            addProfile(sections, run, title, length);
        }
        if (!run.results.empty() || run.loops.empty()) {
            addResults(sections, run, run.loops.empty() ? title : "");
        }
        if (!sections.brief()) {
            sections.addConditions({&run});
        }
    }
    return document;
}

Document listingDocument(std::span<const RunHeader> runs,
                         std::span<const ComparisonHeader> comparisons) {
    std::map<int64_t, std::string> names;
    Table runTable{{{"Run", Number}, {"Stored"}, {"Origin"}, {"Label"}}};
    for (const RunHeader& run : runs) {
        names[run.id] = runName(run);
        runTable.rows.push_back(
            {countCell(run.id), {run.createdAt}, {run.origin}, {names[run.id]}});
    }
    Table comparisonTable{
        {{"Comparison", Number}, {"Stored"}, {"Before"}, {"After"}, {"Measured"}}};
    for (const ComparisonHeader& each : comparisons) {
        comparisonTable.rows.push_back(
            {countCell(each.id),
             {each.createdAt},
             {fmt::format("{}: {}", each.beforeRun, names[each.beforeRun])},
             {fmt::format("{}: {}", each.afterRun, names[each.afterRun])},
             {!each.complete ? "in part"
              : each.paired  ? "together"
                             : "apart"}});
    }
    Document document;
    Sections sections(document, Length::Full);
    sections.add({"Runs", {std::move(runTable)}});
    sections.add({"Comparisons", {std::move(comparisonTable)}});
    if (document.sections.empty()) {
        sections.add({"", {Paragraph{"Nothing is stored yet."}}});
    }
    return document;
}

} // namespace opscope
