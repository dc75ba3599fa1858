#include "app/report/json_writer.h"
#include "app/report/model.h"
#include "app/report/writers.h"
#include "db/analysis/loop_waiting.h"
#include "db/analysis/roofline.h"
#include "db/analysis/scaling.h"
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

void putCode(JsonWriter& json, std::string_view name, std::span<const CodeLine> lines) {
    json.objects(name, lines, [&](const CodeLine& line) {
        json.text("place", line.place);
        json.text("text", line.text);
        json.number("samples", line.samples);
        json.text("source", line.source);
    });
}

void putLoops(JsonWriter& json, std::span<const Run> runs) {
    std::vector<std::string> findings;
    std::vector<std::pair<int64_t, ScalingGap>> gaps;
    json.beginArray("loops");
    for (const Run& run : runs) {
        const LoopAnalysis analysis = analyseLoops(run.loops);
        findings.insert(findings.end(), analysis.findings.begin(), analysis.findings.end());
        for (const ScalingGap& gap : gapsOf(analysis.runs, Pairs::All)) {
            gaps.emplace_back(run.id, gap);
        }
        for (const LoopScaling& scaling : analysis.loops) {
            const Loop& loop = run.loops[scaling.loop];
            json.beginObject();
            json.id("run", run.id);
            putLoop(json, loop, scaling);
            json.objects("by_threads", scaling.points, [&](const LoopPoint& point) {
                putLoopPoint(json, point);
                json.numbers("thread_s", point.measured.threadSeconds);
            });
            putCode(json, "source_lines", loop.sourceLines);
            putCode(json, "instructions", loop.instructions);
            json.end();
        }
    }
    json.end();
    json.texts("findings", findings);
    json.objects("gaps", gaps, [&](const auto& entry) {
        const auto& [run, gap] = entry;
        json.id("run", run);
        json.number("from_threads", gap.from);
        json.number("to_threads", gap.to);
        json.number("ideal_s", gap.idealSeconds);
        json.number("serial_s", gap.excess.serial);
        json.number("imbalance_s", gap.excess.imbalance);
        json.number("barriers_s", gap.excess.barriers);
        json.number("slower_loops_s", gap.excess.work);
    });
}

void putSweep(JsonWriter& json, const Sweep& sweep) {
    json.text("case", sweep.caseText);
    json.text("backend", sweep.backend);
    json.number("knee_threads", sweep.points[sweep.knee].threads);
    json.number("best_threads", sweep.points[sweep.best].threads);
    json.objects("by_threads", sweep.points, [&](const SweepPoint& point) {
        json.number("threads", point.threads);
        json.number("wall_us", point.timeUs);
        json.number("speedup", point.speedup);
        json.number("efficiency", point.efficiency);
    });
}

/// Of each case or, in a profile of a program, of the whole.
void putScaling(JsonWriter& json, std::span<const Run> runs) {
    json.beginArray("scaling");
    for (const Run& run : runs) {
        auto sweeps = sweepsOf(run);
        if (auto whole =
                run.results.empty() ? sweepOf("", analyseLoops(run.loops).runs) : std::nullopt) {
            sweeps.push_back(std::move(*whole));
        }
        for (const Sweep& sweep : sweeps) {
            json.beginObject();
            json.id("run", run.id);
            putSweep(json, sweep);
            json.end();
        }
    }
    json.end();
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
    putImpacts(json, comparison);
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
        putImpacts(json, run);
        const Roofline roofline(run);
        json.objects("results", run.results, [&](const Result& result) {
            putResult(json, result);
            const auto place = roofline.place(result);
            json.number("ceiling_share", place ? std::optional(place->share) : std::nullopt);
            json.flag("above_ceiling", place ? std::optional(place->isAbove()) : std::nullopt);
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
        putScaling(json, runs);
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
