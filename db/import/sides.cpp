#include "db/import/import.h"
#include "db/import/run_builder.h"
#include "db/import/text/headings.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace opscope {
namespace {

std::string factOf(const Facts& facts, const std::string& name) {
    const auto found = facts.find(name);
    return found == facts.end() ? "" : found->second;
}

std::string sideOf(const Run& run) { return factOf(run.observed, sideFact); }
std::string commitOf(const Run& run) { return factOf(run.build.facts, "commit"); }

size_t countOn(std::string_view side, const std::vector<Run>& runs) {
    return std::ranges::count(runs, side, sideOf);
}

/// How many of `results` are of a case that `others` has too.
size_t countShared(std::span<const Result> results, std::span<const Result> others) {
    std::unordered_set<std::string_view> cases;
    for (const Result& other : others) {
        cases.insert(other.key.caseText);
    }
    return std::ranges::count_if(
        results, [&](const Result& result) { return cases.contains(result.key.caseText); });
}

[[noreturn]] void refuse(const Run& run, std::string_view problem) {
    throw InputError(fmt::format("'{}' {}", factOf(run.observed, fileFact), problem));
}

void keepResultsOnly(std::vector<Run>& runs) {
    if (runs.empty()) {
        throw InputError("there are no results to compare");
    }
    const auto isProfile = [](const Run& run) { return run.results.empty(); };
    if (std::ranges::all_of(runs, isProfile)) {
        refuse(runs.front(), "is a profile, with no cases to compare; `opscope import` reads it");
    }
    std::erase_if(runs, isProfile);
}

Run merged(std::span<Run> runs, std::string_view labelSuffix) {
    Run whole = std::move(runs.front());
    for (Run& part : runs.subspan(1)) {
        whole.id = 0;
        whole.label = std::filesystem::path(factOf(whole.observed, fileFact))
                          .filename()
                          .string()
                          .append(labelSuffix);
        whole.fingerprint += "+" + part.fingerprint.substr(part.fingerprint.rfind('/') + 1);
        for (const auto& [to, from] : {std::pair(&whole.build.facts, &part.build.facts),
                                       std::pair(&whole.machine, &part.machine),
                                       std::pair(&whole.conditions, &part.conditions)}) {
            for (const auto& [name, value] : *from) {
                addFact(*to, name, value);
            }
        }
        for (const auto& note : part.notes) {
            addNote(whole, note);
        }
        std::ranges::move(part.results, std::back_inserter(whole.results));
    }
    return whole;
}

template <class Predicate>
Sides partitioned(std::vector<Run>& runs, const Predicate& isBefore) {
    const size_t count = std::stable_partition(runs.begin(), runs.end(), isBefore) - runs.begin();
    return {merged(std::span(runs).first(count), ": before"),
            merged(std::span(runs).subspan(count), ": after")};
}

/// Two outputs with nothing between them: the first case comes again, and the others follow it.
std::optional<Sides> halvesOf(Run& run) {
    std::vector<size_t> starts;
    for (size_t i = 0; i < run.results.size(); ++i) {
        if (run.results[i].key == run.results.front().key) {
            starts.push_back(i);
        }
    }
    if (starts.size() != 2) {
        return std::nullopt;
    }
    const auto second = std::span(run.results).subspan(starts[1]);
    if (2 * countShared(std::span(run.results).first(starts[1]), second) <= starts[1]) {
        return std::nullopt;
    }
    Run after{run, {std::move_iterator(second.begin()), std::move_iterator(second.end())}};
    run.results.resize(starts[1]);
    for (const auto& [half, side] : {std::pair(&run, sideBefore), std::pair(&after, sideAfter)}) {
        half->id = 0;
        half->label.append(": ").append(side);
        half->fingerprint.append("-").append(side);
    }
    return Sides{std::move(run), std::move(after)};
}

std::optional<Sides> namedSides(std::vector<Run>& runs) {
    const size_t before = countOn(sideBefore, runs);
    const size_t after = countOn(sideAfter, runs);
    // Results without a name are the other side, as long as only one side has a name.
    if (before + after == 0 || std::max(before, after) == runs.size() ||
        (before > 0 && after > 0 && before + after < runs.size())) {
        return std::nullopt;
    }
    const auto isBefore = [&](const Run& run) {
        return before > 0 ? sideOf(run) == sideBefore : sideOf(run) != sideAfter;
    };
    const bool isGuess = !isBefore(runs.front()) && (before == 0 || after == 0);
    auto sides = partitioned(runs, isBefore);
    if (isGuess) {
        addNote(sides.before, "It comes second in the file, and only one heading names a side. If "
                              "the sides are swapped, head them 'Before' and 'After'.");
    }
    return sides;
}

size_t countCommits(const std::vector<Run>& runs) {
    std::unordered_set<std::string> commits;
    for (const Run& run : runs) {
        commits.insert(commitOf(run));
    }
    return commits.size();
}

constexpr std::string_view byIdAdvice = "`opscope import` it, then compare two runs by their ids";

} // namespace

Sides splitSides(std::vector<Run> runs) {
    keepResultsOnly(runs);
    if (auto sides = runs.size() == 1 ? halvesOf(runs.front()) : namedSides(runs)) {
        return std::move(*sides);
    }
    if (runs.size() == 1 ||
        (runs.size() == 2 && countShared(runs[0].results, runs[1].results) == 0)) {
        refuse(runs.front(), "holds only one side; name a second file, or put both sides in it "
                             "under the lines 'Before' and 'After'");
    }
    if (runs.size() == 2) {
        return {std::move(runs[0]), std::move(runs[1])};
    }
    if (countCommits(runs) != 2) {
        refuse(runs.front(),
               fmt::format("holds {} runs and does not say which are before and after; {}",
                           runs.size(), byIdAdvice));
    }
    return partitioned(
        runs, [first = commitOf(runs.front())](const Run& run) { return commitOf(run) == first; });
}

Run oneSide(std::vector<Run> runs) {
    keepResultsOnly(runs);
    if (countOn(sideBefore, runs) > 0 && countOn(sideAfter, runs) > 0) {
        refuse(runs.front(), "holds both sides; give it to `opscope compare` alone");
    }
    const Run& first = runs.front();
    const auto other = std::ranges::find_if(runs, [&](const Run& run) {
        return run.origin == first.origin && commitOf(run) != commitOf(first);
    });
    if (other != runs.end() && countShared(first.results, other->results) > 0) {
        refuse(first, fmt::format("holds results of several commits; {}", byIdAdvice));
    }
    return merged(runs, "");
}

} // namespace opscope
