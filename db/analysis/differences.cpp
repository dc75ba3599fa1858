#include "db/analysis/differences.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <iterator>
#include <set>
#include <sstream>

namespace opscope {
namespace {

std::vector<std::string> wordsOf(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), std::istream_iterator<std::string>()};
}

std::string wordsOnlyIn(const std::string& text, const std::string& other) {
    const auto shared = wordsOf(other);
    std::string kept;
    for (const auto& word : wordsOf(text)) {
        if (std::ranges::find(shared, word) == shared.end()) {
            kept += (kept.empty() ? "" : " ") + word;
        }
    }
    return kept;
}

void addDifferences(std::vector<Difference>& differences, const Facts& before, const Facts& after) {
    std::set<std::string> names;
    for (const auto* facts : {&before, &after}) {
        for (const auto& fact : *facts) {
            names.insert(fact.first);
        }
    }
    for (const auto& name : names) {
        const auto valueIn = [&](const Facts& facts) {
            const auto found = facts.find(name);
            return found == facts.end() ? std::string() : found->second;
        };
        Difference difference{name, valueIn(before), valueIn(after)};
        const bool isOneSided = difference.before.empty() || difference.after.empty();
        if (name.ends_with("options") && isOneSided) {
            continue;
        }
        if ((name.ends_with("features") || name.ends_with("options")) && !isOneSided) {
            difference = {name + ", not shared", wordsOnlyIn(difference.before, difference.after),
                          wordsOnlyIn(difference.after, difference.before)};
        }
        if (difference.before != difference.after) {
            differences.push_back(std::move(difference));
        }
    }
}

} // namespace

std::vector<Difference> differencesBetween(const RunHeader& before, const RunHeader& after) {
    std::vector<Difference> differences;
    addDifferences(differences, before.machine, after.machine);
    addDifferences(differences, before.conditions, after.conditions);
    addDifferences(differences, before.build.facts, after.build.facts);
    return differences;
}

std::string_view kernelsOf(const Result& result) {
    const auto found = result.facts.find("kernels");
    return found == result.facts.end() ? std::string_view() : found->second;
}

std::vector<Difference> kernelChanges(const Comparison& comparison) {
    constexpr size_t mostEntries = 8;
    const auto size = [](const CaseVerdict* verdict) {
        return std::abs(std::log(verdict->ratio.value_or(1)));
    };
    using Switch = std::pair<std::string_view, std::string_view>;
    std::map<Switch, std::vector<const CaseVerdict*>> switches;
    for (const CaseVerdict& verdict : comparison.cases) {
        const auto before = kernelsOf(comparison.before.results[verdict.before]);
        const auto after = kernelsOf(comparison.after.results[verdict.after]);
        if (!before.empty() && !after.empty() && before != after) {
            switches[{before, after}].push_back(&verdict);
        }
    }

    std::multimap<double, Difference, std::greater<>> ranked;
    for (const auto& [kernels, verdicts] : switches) {
        const CaseVerdict* largest = std::ranges::max(verdicts, {}, size);
        auto name = "kernels of " + comparison.after.results[largest->after].key.caseText;
        name += verdicts.size() > 1 ? fmt::format(" and {} more", verdicts.size() - 1) : "";
        ranked.emplace(size(largest),
                       Difference{name, std::string(kernels.first), std::string(kernels.second)});
    }
    std::vector<Difference> changes;
    for (auto& entry : ranked) {
        if (changes.size() == mostEntries) {
            changes.push_back(
                {fmt::format("{} more changes of kernel", ranked.size() - mostEntries)});
            break;
        }
        changes.push_back(std::move(entry.second));
    }
    return changes;
}

} // namespace opscope
