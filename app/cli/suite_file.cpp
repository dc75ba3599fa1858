#include "app/cli/suite_file.h"

#include "app/cli/messages.h"
#include "collector/timing/op_numbering.h"
#include "db/analysis/model_calls.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"
#include "kernels/cases/selection.h"

#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <sstream>

namespace opscope {
namespace {

SuiteCases casesOf(Workload workload) {
    auto cases = workload.cases();
    return {std::move(cases), true, std::move(workload)};
}

/// The call counts of a log or an export, for those of its results that can be measured again.
std::optional<Workload> workloadOf(const Run& run) {
    const auto model = modelCallsOf(run);
    if (!model) {
        return std::nullopt;
    }
    Workload workload{model->name, {model->passes[0].tokens, model->passes[1].tokens}};
    std::map<std::tuple<Phase, std::string, std::string>, double> counts;
    double allUs = 0;
    double keptUs = 0;
    for (size_t i = 0; i < run.results.size(); ++i) {
        const Result& result = run.results[i];
        const Run alone{{}, {Result{result.key}}};
        const auto replayed = replayableCases({&alone, 1}).cases;
        // A measured run repeats its cases for each backend and thread count; a log, for each
        // graph.
        const bool isRepeat = result.key.backend != run.results[0].key.backend ||
                              result.key.threads != run.results[0].key.threads;
        for (const Use& use : isRepeat ? std::vector<Use>() : model->uses[i]) {
            allUs += use.calls * result.timeUs.value_or(0);
            if (!replayed.empty()) {
                keptUs += use.calls * result.timeUs.value_or(0);
                counts[{use.phase, replayed[0].text(), use.role}] += use.calls;
            }
        }
    }
    for (const auto& [key, count] : counts) {
        workload.calls.push_back({get<0>(key), get<2>(key), count, parseCase(get<1>(key))});
    }
    if (keptUs < allUs) {
        workload.name +=
            fmt::format(" (the {:.0f}% of its time that can be replayed)", 100 * keptUs / allUs);
    }
    return workload;
}

std::optional<SuiteCases> casesOfResults(std::string_view text, const std::string& name) {
    std::vector<Run> runs;
    try {
        runs = readResults(text, name);
    } catch (const InputError&) {
        return std::nullopt;
    }
    Replayable found = replayableCases(runs);
    if (found.cases.empty()) {
        throw InputError(fmt::format("--suite {}: none of its results is of an op that opscope can "
                                     "run; `opscope list ops` names those",
                                     name));
    }
    if (found.others > 0) {
        tellUser(fmt::format("--suite {}: left out {} of its results, which are not of a single op "
                             "with its parameters",
                             name, found.others));
    }
    for (const Run& run : runs) {
        for (const auto& note : run.notes) {
            if (note.find("not read") != std::string::npos) {
                tellUser(fmt::format("--suite {}: {}", name, note));
            }
        }
    }
    std::ranges::move(found.unknown, std::back_inserter(found.cases));
    auto workload = workloadOf(runs.back());
    return SuiteCases{std::move(found.cases), true, std::move(workload)};
}

std::vector<Case> exportedCases(std::string_view text, const std::string& name,
                                const SuiteWriters& writers) {
    if (!writers.named.empty()) {
        const auto numbering = opNumberingOf(resolveBuild(writers.named));
        if (!numbering) {
            throw InputError(fmt::format("--suite-build {}: that build cannot have exported ops",
                                         writers.named));
        }
        return readExportedOps(text, name, *numbering);
    }
    std::vector<OpNumbering> candidates;
    for (const auto& build : writers.measured) {
        if (auto numbering = opNumberingOf(resolveBuild(build))) {
            candidates.push_back(std::move(*numbering));
        }
    }
    return readExportedOpsOfAny(text, name, candidates);
}

} // namespace

bool needsBuildToRead(const std::string& name) {
    // Reading a pipe would use it up.
    std::error_code missing;
    std::string line;
    return std::filesystem::is_fifo(name, missing) ||
           (std::getline(std::ifstream(name), line) && isExportedOps(line));
}

SuiteCases casesOfSuite(const std::string& name, const SuiteWriters& writers) {
    if (auto suite = findShippedSuite(name)) {
        return {std::move(suite->cases), false, std::move(suite->workload)};
    }
    std::ifstream file(name, std::ios::binary);
    if (!file || std::filesystem::is_directory(name)) {
        std::string names;
        for (const auto& suite : shippedSuites()) {
            names += suite.name + ", ";
        }
        throw InputError(fmt::format("--suite {}: name one of {}or a readable file", name, names));
    }
    std::ostringstream text;
    text << file.rdbuf();
    if (isWorkload(text.view())) {
        return casesOf(parseWorkload(text.view(), name));
    }
    if (isExportedOps(text.view())) {
        return {exportedCases(text.view(), name, writers), true};
    }
    if (auto cases = casesOfResults(text.view(), name)) {
        return std::move(*cases);
    }
    return {parseSuite(text.view(), name)};
}

} // namespace opscope
