#include "app/report/bisection.h"

#include "app/report/json_writer.h"
#include "app/report/sections.h"
#include "app/report/table_source.h"
#include "app/report/text.h"
#include "db/analysis/summary.h"

#include <fmt/core.h>

namespace opscope {
namespace {

using enum Column::Kind;

std::string shortHash(const Commit& commit) { return commit.hash.substr(0, 9); }

std::string effectText(const std::optional<CaseVerdict>& verdict) {
    if (!verdict) {
        return "not measured";
    }
    return !verdict->ratio ? verdict->reason
           : verdict->interval
               ? fmt::format("{} ({})", changeText(verdict->ratio), intervalText(verdict->interval))
               : changeText(verdict->ratio);
}

std::string headlineOf(const BisectionReport& report) {
    const Commit& last = report.suspects.back();
    if (!report.isProven()) {
        return fmt::format(
            "The search ended at {}, but that does not show the change by itself. It "
            "may have come in several small steps, or the machine is too noisy.",
            shortHash(last));
    }
    return report.suspects.size() == 1
               ? fmt::format("The first bad commit is {} {}", last.hash, last.subject)
               : fmt::format("The first bad commit is one of {}, which skipped commits keep from "
                             "being told apart:",
                             report.suspects.size());
}

Table trialsTable(const BisectionReport& report) {
    Table table{{{"Commit", Code},
                 {"Outcome"},
                 {"Change", Number},
                 {"Interval", Number},
                 {"Comparison", Number},
                 {"Subject"},
                 {.title = "Note", .aside = true}}};
    for (const Trial& trial : report.trials) {
        const bool isBad = trial.outcome == Trial::Outcome::Bad;
        table.rows.push_back(
            {{shortHash(trial.commit)},
             {std::string(nameOf(trial.outcome)), {}, isBad ? Tone::Bad : Tone::Plain},
             {changeText(trial.ratio), trial.ratio},
             {intervalText(trial.interval), {}, Tone::Muted},
             trial.comparison == 0 ? Cell{} : countCell(trial.comparison),
             {trial.commit.subject},
             {trial.note}});
    }
    return tableOf(sourceOf(std::move(table)));
}

Document bisectionDocument(const BisectionReport& report) {
    Bullets suspects;
    for (size_t i = 0; report.suspects.size() > 1 && i < report.suspects.size(); ++i) {
        suspects.items.push_back(report.suspects[i].hash + " " + report.suspects[i].subject);
    }
    const Bullets evidence{
        {"Case: " + report.key.caseText,
         "From the good commit to the bad one: " + effectText(report.overall),
         fmt::format("From {} to {}: {}", report.proof.before.label, report.proof.after.label,
                     effectText(report.provenVerdict)),
         fmt::format("All selected cases there: {} (opscope show --comparison {})",
                     summarise(report.proof).headline, report.proof.id)}};
    Document document{"Bisection"};
    Sections sections(document, Length::Full);
    sections.add({"", {Paragraph{headlineOf(report), Tone::Bad}, suspects}});
    sections.add({"Evidence, as changes in time", {evidence}});
    sections.add({"Commits tried, against the good one", {trialsTable(report)}});
    return document;
}

void putBisection(JsonWriter& json, const BisectionReport& report) {
    const auto putCommit = [&](const Commit& commit) {
        json.text("commit", commit.hash);
        json.text("subject", commit.subject);
    };
    putCommit(report.isProven() && report.suspects.size() == 1 ? report.suspects.front()
                                                               : Commit{});
    json.flag("proven", report.isProven());
    putKey(json, report.key);
    json.number("overall_ratio", report.overall.ratio);
    json.number("ratio", report.provenVerdict ? report.provenVerdict->ratio : std::nullopt);
    putInterval(json, report.provenVerdict ? report.provenVerdict->interval : std::nullopt);
    json.id("comparison", report.proof.id);
    json.objects("suspects", report.suspects, putCommit);
    json.objects("trials", report.trials, [&](const Trial& trial) {
        putCommit(trial.commit);
        json.text("outcome", nameOf(trial.outcome));
        json.number("ratio", trial.ratio);
        putInterval(json, trial.interval);
        json.id("comparison", trial.comparison);
        json.text("note", trial.note);
    });
    json.end();
}

} // namespace

void writeBisection(const Output& output, const BisectionReport& report) {
    if (output.format == Format::Json) {
        JsonWriter json(output.stream);
        putBisection(json, report);
    } else if (output.format == Format::Junit) {
        writeComparison(output, report.proof);
    } else {
        writeDocument(output, bisectionDocument(report));
    }
}

} // namespace opscope
