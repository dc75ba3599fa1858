#include "db/analysis/machines.h"

#include "db/analysis/differences.h"
#include "db/analysis/facts.h"
#include "db/analysis/impact.h"
#include "db/analysis/shards.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace opscope {
namespace {

/// What the two sides were told to do differently.
std::string settingsThatDiffer(const RunHeader& before, const RunHeader& after) {
    std::string text;
    for (const auto& [name, first, second] :
         differencesBetween({.conditions = before.conditions}, {.conditions = after.conditions})) {
        if (name.starts_with("env ") || name == "backend") {
            text.append(name).append("\n").append(first).append("\n").append(second).append("\n");
        }
    }
    return text;
}

/// Each machine may compile its own build of a commit, and each backend maps other libraries.
bool isSameChange(const std::array<const RunHeader*, 2>& one,
                  const std::array<const RunHeader*, 2>& other) {
    const auto agree = [&](auto keyOf) {
        return !keyOf(*one[0]).empty() && !keyOf(*one[1]).empty() &&
               keyOf(*one[0]) == keyOf(*other[0]) && keyOf(*one[1]) == keyOf(*other[1]);
    };
    const auto cleanCommit = [](const RunHeader& run) {
        return commitKeyOf(run).ends_with("-dirty") ? "" : commitKeyOf(run);
    };
    const bool commitsTellTheChange =
        cleanCommit(*one[0]) != cleanCommit(*one[1]) || one[0]->build.hash == one[1]->build.hash;
    return (agree([](const RunHeader& run) { return run.uuid; }) ||
            agree([](const RunHeader& run) { return run.build.hash; }) ||
            (commitsTellTheChange && agree(cleanCommit))) &&
           settingsThatDiffer(*one[0], *one[1]) == settingsThatDiffer(*other[0], *other[1]);
}

size_t columnOf(Machines& machines, const Run& run, const ResultKey& key) {
    const auto host = factIn(run.machine, "host");
    const auto target = shardSetOf(run).substr(0, shardSetOf(run).find('@'));
    const DeviceColumn wanted{target.empty() || target == host ? host : target + " (" + host + ")",
                              hardwareOf(run, key.backend), key.backend, key.threads};
    const auto identity = [](const DeviceColumn& device) {
        return std::tie(device.host, device.hardware, device.backend, device.threads);
    };
    auto& devices = machines.devices;
    const size_t column = std::ranges::find(devices, identity(wanted), identity) - devices.begin();
    if (column == devices.size()) {
        devices.push_back(wanted);
    }
    return column;
}

void sumUp(Machines& machines) {
    for (auto& row : machines.cases) {
        row.verdicts.resize(machines.devices.size());
    }
    for (size_t column = 0; column < machines.devices.size(); ++column) {
        DeviceColumn& device = machines.devices[column];
        double logSum = 0;
        double count = 0;
        for (const auto& row : machines.cases) {
            if (const auto& verdict = row.verdicts[column]) {
                ++device.counts[verdict->verdict];
                logSum += verdict->ratio > 0 ? std::log(*verdict->ratio) : 0;
                count += verdict->ratio > 0 ? 1 : 0;
            }
        }
        device.meanRatio = count > 0 ? std::optional(std::exp(logSum / count)) : std::nullopt;
    }
    std::ranges::stable_sort(machines.cases, {}, [](const CaseAcrossDevices& row) {
        constexpr std::array order{Verdict::Failed, Verdict::Slower, Verdict::Faster};
        std::pair<ptrdiff_t, double> worst(order.size() + 1, 0);
        for (const auto& verdict : row.verdicts) {
            if (verdict) {
                worst = std::min(worst, {std::ranges::find(order, verdict->verdict) - order.begin(),
                                         -std::abs(std::log(verdict->ratio.value_or(1)))});
            }
        }
        return worst;
    });
}

} // namespace

std::vector<int64_t> comparisonsOfChange(const Store& store, const RunHeader& before,
                                         const RunHeader& after) {
    std::map<int64_t, RunHeader> runs;
    std::set<std::string> joined;
    for (RunHeader& run : store.runs()) {
        std::ranges::move(shardsOf(run), std::inserter(joined, joined.end()));
        runs[run.id] = std::move(run);
    }
    auto headers = store.comparisons();
    std::ranges::stable_sort(headers, {}, &ComparisonHeader::createdAt);
    std::vector<int64_t> ids;
    for (const ComparisonHeader& header : headers) {
        const RunHeader& second = runs[header.afterRun];
        if (!joined.contains(second.uuid) &&
            isSameChange({&before, &after}, {&runs[header.beforeRun], &second})) {
            ids.push_back(header.id);
        }
    }
    return ids;
}

Machines readMachines(const Store& store, std::span<const int64_t> comparisons,
                      const CaseFilter& isWanted) {
    Machines machines;
    std::unordered_map<std::string, size_t> rows;
    for (const int64_t id : comparisons) {
        const Comparison comparison = store.comparison(id);
        machines.before = comparison.before.label;
        machines.after = comparison.after.label;
        for (const CaseVerdict& verdict : comparison.cases) {
            const Result& result = comparison.after.results[verdict.after];
            if (isWanted && !isWanted(result, verdict.verdict)) {
                continue;
            }
            const size_t column = columnOf(machines, comparison.after, result.key);
            machines.devices[column].comparison = id;
            const auto [row, isNew] = rows.try_emplace(result.key.caseText, rows.size());
            if (isNew) {
                machines.cases.push_back({result.key.caseText});
            }
            auto& verdicts = machines.cases[row->second].verdicts;
            verdicts.resize(machines.devices.size());
            verdicts[column] = verdict;
        }
        const auto impacts = impactsOf(comparison);
        for (DeviceColumn& device : machines.devices) {
            auto own = impacts;
            std::erase_if(own, [&](const Impact& impact) {
                return impact.backend != device.backend || impact.threads != device.threads;
            });
            device.prediction = device.comparison == id ? predictionText(own) : device.prediction;
        }
    }
    sumUp(machines);
    return machines;
}

} // namespace opscope
