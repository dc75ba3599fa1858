#include "app/report/json_writer.h"
#include "app/report/writers.h"
#include "db/analysis/summary.h"

#include <algorithm>

namespace opscope {
namespace {

void putHeader(JsonWriter& json, const RunHeader& run) {
    json.id("id", run.id);
    json.text("label", run.label);
    json.text("origin", run.origin);
    json.text("created_at", run.createdAt);
    json.beginObject("build");
    json.text("hash", run.build.hash);
    json.text("source", run.build.source);
    json.facts("facts", run.build.facts);
    json.end();
    json.facts("machine", run.machine);
    json.facts("conditions", run.conditions);
    json.facts("observed", run.observed);
    json.texts("notes", run.notes);
}

void putHeader(JsonWriter& json, const ComparisonHeader& comparison) {
    json.id("id", comparison.id);
    json.id("before_run", comparison.beforeRun);
    json.id("after_run", comparison.afterRun);
    json.text("created_at", comparison.createdAt);
    json.flag("paired", comparison.paired);
    json.flag("complete", comparison.complete);
    json.number("tolerance", comparison.tolerance);
}

void putSummary(JsonWriter& json, const Summary& summary) {
    json.text("headline", summary.headline);
    json.beginObject("counts");
    for (const Verdict verdict : {Verdict::Slower, Verdict::Faster, Verdict::Same,
                                  Verdict::Undecided, Verdict::Unrated, Verdict::Failed}) {
        json.number(nameOf(verdict),
                    summary.counts.contains(verdict) ? summary.counts.at(verdict) : 0);
    }
    json.end();
    json.texts("findings", summary.findings);
    json.texts("warnings", summary.warnings);
    json.objects("differences", summary.differences, [&](const Difference& difference) {
        json.text("name", difference.name);
        json.text("before", difference.before);
        json.text("after", difference.after);
    });
    json.objects("groups", summary.groups, [&](const Group& group) {
        json.text("name", group.name);
        json.text("backend", group.backend);
        json.number("cases", group.cases);
        json.number("ratio", group.ratio);
        putInterval(json, group.interval);
        json.flag("changed", group.changed);
    });
}

void putLoops(JsonWriter& json, std::span<const Run> runs) {
    std::vector<std::string> findings;
    json.beginArray("loops");
    for (const Run& run : runs) {
        const LoopAnalysis analysis = analyseLoops(run.loops);
        findings.insert(findings.end(), analysis.findings.begin(), analysis.findings.end());
        for (const LoopScaling& scaling : analysis.loops) {
            json.beginObject();
            json.id("run", run.id);
            putLoop(json, run.loops[scaling.loop], scaling);
            json.objects("by_threads", scaling.points,
                         [&](const LoopPoint& point) { putLoopPoint(json, point); });
            json.end();
        }
    }
    json.end();
    json.texts("findings", findings);
}

struct BlockWriter {
    JsonWriter& json;

    void operator()(const Paragraph& paragraph) const { json.text("text", paragraph.text); }
    void operator()(const Bullets& bullets) const { json.texts("items", bullets.items); }
    void operator()(const Chart& chart) const { json.text("chart", chart.name); }
    void operator()(const Table& table) const {
        json.objects("rows", table.rows,
                     [&](const std::vector<Cell>& cells) { putCells(json, table, cells); });
    }
};

} // namespace

void writeJson(std::ostream& stream, const Comparison& comparison) {
    JsonWriter json(stream);
    putHeader(json, comparison);
    json.beginObject("summary");
    putSummary(json, summarise(comparison));
    json.end();
    json.objects("cases", comparison.cases, [&](const CaseVerdict& verdict) {
        const Result& after = comparison.after.results[verdict.after];
        putKey(json, after.key);
        putVerdict(json, nameOf(verdict.verdict), verdict,
                   comparison.before.results[verdict.before], after);
        json.text("reason", verdict.reason);
    });
    json.objects("unmatched", comparison.unmatched, [&](const Unmatched& unmatched) {
        putKey(json, unmatched.key);
        json.text("reason", unmatched.reason);
    });
    for (const Run* run : {&comparison.before, &comparison.after}) {
        json.beginObject(run == &comparison.before ? "before" : "after");
        putHeader(json, *run);
        json.end();
    }
    json.end();
}

void writeJson(std::ostream& stream, std::span<const Run> runs) {
    JsonWriter json(stream);
    json.objects("runs", runs, [&](const Run& run) {
        putHeader(json, run);
        json.objects("results", run.results, [&](const Result& result) {
            putResult(json, result);
            json.number("repetitions", result.repetitions);
            json.number("calls", result.calls);
            json.facts("facts", result.facts);
            json.objects("rounds", result.rounds, [&](const Round& round) {
                json.number("number", round.number);
                json.numbers("times_us", round.timesUs);
            });
        });
    });
    if (std::ranges::any_of(runs, [](const Run& run) { return !run.loops.empty(); })) {
        putLoops(json, runs);
    }
    json.end();
}

void writeJson(std::ostream& stream, std::span<const RunHeader> runs,
               std::span<const ComparisonHeader> comparisons) {
    JsonWriter json(stream);
    json.objects("runs", runs, [&](const RunHeader& run) { putHeader(json, run); });
    json.objects("comparisons", comparisons,
                 [&](const ComparisonHeader& comparison) { putHeader(json, comparison); });
    json.end();
}

void writeJson(std::ostream& stream, const Document& document) {
    JsonWriter json(stream);
    json.text("title", document.title);
    json.objects("sections", document.sections, [&](const Section& section) {
        json.text("title", section.title);
        json.objects("blocks", section.blocks,
                     [&](const Block& block) { std::visit(BlockWriter{json}, block); });
    });
    json.end();
}

} // namespace opscope
