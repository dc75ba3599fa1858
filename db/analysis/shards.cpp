#include "db/analysis/shards.h"

#include "db/analysis/facts.h"

#include <algorithm>
#include <fmt/core.h>
#include <iterator>
#include <sstream>

namespace opscope {
namespace {

const std::string shardFact = "shard";
const std::string selectionFact = "shard selection";
const std::string setFact = "shard set";
const std::string joinedFact = "joined from";

std::string setKeyOf(const RunHeader& run) {
    std::string key = run.build.hash + '\n';
    if (!shardSetOf(run).empty()) {
        return key + shardSetOf(run) + '\n' + factIn(run.conditions, selectionFact);
    }
    Facts shared = run.conditions;
    // Shards that run side by side on one machine have different CPUs.
    shared.erase(shardFact);
    shared.erase("cpus");
    shared.insert(run.build.facts.begin(), run.build.facts.end());
    for (const auto& [name, value] : shared) {
        key += fmt::format("{}={}\n", name, value);
    }
    return key + factIn(run.machine, "cpu");
}

void addDifferentValues(Facts& whole, const Facts& part) {
    for (const auto& [name, value] : part) {
        std::string& list = whole[name];
        if (("; " + list + "; ").find("; " + value + "; ") == std::string::npos) {
            list += (list.empty() ? "" : "; ") + value;
        }
    }
}

} // namespace

Facts shardConditions(int shard, int count, const std::string& selection,
                      const std::string& setName) {
    Facts facts{{shardFact, fmt::format("{}/{}", shard, count)}, {selectionFact, selection}};
    if (!setName.empty()) {
        facts[setFact] = setName;
    }
    return facts;
}

std::string shardSetOf(const RunHeader& run) { return factIn(run.conditions, setFact); }

std::vector<std::string> shardsOf(const RunHeader& run) {
    std::istringstream uuids(factIn(run.observed, joinedFact));
    return {std::istream_iterator<std::string>(uuids), {}};
}

std::vector<std::vector<size_t>>
completeShardSets(std::span<const std::vector<const RunHeader*>> candidates) {
    std::map<std::pair<std::string, size_t>, std::map<size_t, size_t>> sets;
    for (size_t index = 0; index < candidates.size(); ++index) {
        size_t shard = 0;
        size_t count = 0;
        char slash = 0;
        std::istringstream(factIn(candidates[index].back()->conditions, shardFact)) >> shard >>
            slash >> count;
        if (count > 1 && shard >= 1 && shard <= count) {
            std::string key;
            for (const RunHeader* run : candidates[index]) {
                key += setKeyOf(*run);
            }
            sets[{key, count}][shard] = index;
        }
    }
    std::vector<std::vector<size_t>> complete;
    for (const auto& [key, shards] : sets) {
        if (shards.size() == key.second) {
            std::ranges::transform(shards, std::back_inserter(complete.emplace_back()),
                                   [](const auto& shard) { return shard.second; });
        }
    }
    return complete;
}

Run joinRuns(std::vector<Run> shards) {
    Run whole{{.label = shards.front().label,
               .origin = shards.front().origin,
               .build = shards.front().build}};
    for (Run& shard : shards) {
        whole.createdAt = std::max(whole.createdAt, shard.createdAt);
        addDifferentValues(whole.build.facts, shard.build.facts);
        addDifferentValues(whole.machine, shard.machine);
        addDifferentValues(whole.conditions, shard.conditions);
        whole.observed.merge(shard.observed);
        auto& uuids = whole.observed[joinedFact];
        uuids += (uuids.empty() ? "" : " ") + shard.uuid;
        std::ranges::copy_if(shard.notes, std::back_inserter(whole.notes),
                             [known = whole.notes](const std::string& note) {
                                 return std::ranges::count(known, note) == 0;
                             });
        std::ranges::move(shard.results, std::back_inserter(whole.results));
    }
    whole.observed.erase("duration");
    whole.conditions.erase(shardFact);
    whole.conditions.erase(selectionFact);
    return whole;
}

Comparison joinComparisons(std::vector<Comparison> shards) {
    Comparison whole{{.paired = true, .tolerance = shards.front().tolerance}};
    std::vector<Run> befores;
    std::vector<Run> afters;
    size_t offset = 0;
    for (Comparison& shard : shards) {
        whole.createdAt = std::max(whole.createdAt, shard.createdAt);
        whole.complete = whole.complete && shard.complete;
        whole.tolerance = std::max(whole.tolerance, shard.tolerance);
        for (CaseVerdict& verdict : shard.cases) {
            verdict.before += offset;
            verdict.after += offset;
            whole.cases.push_back(std::move(verdict));
        }
        std::ranges::move(shard.unmatched, std::back_inserter(whole.unmatched));
        offset += shard.after.results.size();
        befores.push_back(std::move(shard.before));
        afters.push_back(std::move(shard.after));
    }
    whole.before = joinRuns(std::move(befores));
    whole.after = joinRuns(std::move(afters));
    return whole;
}

} // namespace opscope
