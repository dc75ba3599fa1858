#include "app/cli/suite_file.h"

#include "app/cli/messages.h"
#include "collector/timing/op_numbering.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"
#include "kernels/cases/selection.h"

#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <sstream>

namespace opscope {
namespace {

std::optional<std::vector<Case>> casesOfResults(std::string_view text, const std::string& name) {
    Replayable found;
    try {
        found = replayableCases(readResults(text, name));
    } catch (const InputError&) {
        return std::nullopt;
    }
    if (found.cases.empty()) {
        throw InputError(fmt::format("--suite {}: none of its results is of an op that opscope can "
                                     "run; `opscope list ops` names those",
                                     name));
    }
    if (found.others > 0) {
        tellUser(fmt::format("--suite {}: left out {} of its results, which opscope cannot run",
                             name, found.others));
    }
    return std::move(found.cases);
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

SuiteCases casesOfSuite(const std::string& name, const SuiteWriters& writers) {
    if (auto suite = findShippedSuite(name)) {
        return {std::move(suite->cases)};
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
    if (isExportedOps(text.view())) {
        return {exportedCases(text.view(), name, writers), true};
    }
    if (auto cases = casesOfResults(text.view(), name)) {
        return {std::move(*cases)};
    }
    return {parseSuite(text.view(), name)};
}

} // namespace opscope
