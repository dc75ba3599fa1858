#include "db/analysis/differences.h"

#include <algorithm>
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
        if (name.ends_with("features") || name.ends_with("options")) {
            difference = {name, wordsOnlyIn(difference.before, difference.after),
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

} // namespace opscope
