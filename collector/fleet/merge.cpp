#include "collector/fleet/merge.h"

#include "collector/builds/hash.h"
#include "db/analysis/shards.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace opscope {
namespace {

namespace fs = std::filesystem;

/// One file that was imported on two machines is still one run.
std::string identityOf(const RunHeader& run) {
    return run.origin == "measured" || run.fingerprint.empty() ? run.uuid : run.fingerprint;
}

/// Whether `run` is `stored`, resumed or profiled.
bool extends(const Run& run, const Run& stored) {
    const auto sizeOf = [](const Run& each) {
        return std::accumulate(
            each.results.begin(), each.results.end(), each.loops.size(),
            [](size_t sum, const Result& result) { return sum + 1 + result.rounds.size(); });
    };
    const auto continues = [](const Result& old, const Result& result) {
        return old.key == result.key && old.rounds.size() <= result.rounds.size();
    };
    return sizeOf(run) > sizeOf(stored) && run.loops.size() >= stored.loops.size() &&
           std::ranges::mismatch(stored.results, run.results, continues).in1 ==
               stored.results.end();
}

class Merger {
public:
    explicit Merger(Store& store) : m_store(store) {
        for (const RunHeader& run : store.runs()) {
            m_runs[identityOf(run)] = run.id;
        }
        for (const ComparisonHeader& comparison : store.comparisons()) {
            m_comparisons[keyOf(comparison)] = comparison.id;
        }
    }

    void take(const Store& source) {
        std::map<int64_t, int64_t> ids;
        std::set<int64_t> extended;
        for (const RunHeader& header : source.runs()) {
            Run run = source.run(header.id);
            const auto known = m_runs.find(identityOf(run));
            if (known == m_runs.end()) {
                add(run);
            } else if (run.id = known->second; extends(run, m_store.run(run.id))) {
                std::vector<size_t> all(run.results.size());
                std::iota(all.begin(), all.end(), 0);
                m_store.update(run, all);
                extended.insert(run.id);
            }
            ids[header.id] = run.id;
        }
        m_merged.extended += extended.size();

        for (const ComparisonHeader& header : source.comparisons()) {
            Comparison comparison = source.comparison(header.id, Store::Samples::Skip);
            comparison.beforeRun = comparison.before.id = ids.at(header.beforeRun);
            comparison.afterRun = comparison.after.id = ids.at(header.afterRun);
            const auto known = m_comparisons.find(keyOf(comparison));
            if (known == m_comparisons.end()) {
                add(comparison);
            } else if (extended.contains(comparison.afterRun)) {
                comparison.id = known->second;
                m_store.update(comparison, {});
            }
        }
    }

    void joinShards() {
        auto runs = m_store.runs();
        auto comparisons = m_store.comparisons();
        std::ranges::stable_sort(runs, {}, &RunHeader::createdAt);
        std::ranges::stable_sort(comparisons, {}, &ComparisonHeader::createdAt);
        std::erase_if(comparisons, [](const ComparisonHeader& each) { return !each.paired; });
        const auto candidates = candidatesAmong(runs, comparisons);
        for (const auto& set : completeShardSets(candidates)) {
            if (set.front() < comparisons.size()) {
                std::vector<Comparison> shards(set.size());
                std::ranges::transform(set, shards.begin(), [&](size_t index) {
                    return m_store.comparison(comparisons[index].id);
                });
                addWhole(joinComparisons(std::move(shards)));
            } else {
                std::vector<Run> shards(set.size());
                std::ranges::transform(set, shards.begin(), [&](size_t index) {
                    return m_store.run(candidates[index].front()->id);
                });
                Run whole = joinRuns(std::move(shards));
                m_merged.joined += addWhole(whole) ? 1 : 0;
            }
        }
    }

    Merged finish() { return std::move(m_merged); }

private:
    using Key = std::tuple<int64_t, int64_t, double>;

    /// Two runs are measured together once, but may be compared apart at several tolerances.
    static Key keyOf(const ComparisonHeader& comparison) {
        return {comparison.beforeRun, comparison.afterRun,
                comparison.paired ? 0 : comparison.tolerance};
    }

    /// The sides of each comparison, and then each run that is part of none.
    static std::vector<std::vector<const RunHeader*>>
    candidatesAmong(std::span<const RunHeader> runs,
                    std::span<const ComparisonHeader> comparisons) {
        std::map<int64_t, const RunHeader*> byId;
        for (const RunHeader& run : runs) {
            byId[run.id] = &run;
        }
        std::set<int64_t> compared;
        std::vector<std::vector<const RunHeader*>> candidates;
        for (const ComparisonHeader& comparison : comparisons) {
            candidates.push_back({byId.at(comparison.beforeRun), byId.at(comparison.afterRun)});
            compared.insert({comparison.beforeRun, comparison.afterRun});
        }
        for (const RunHeader& run : runs) {
            if (!compared.contains(run.id)) {
                candidates.push_back({&run});
            }
        }
        return candidates;
    }

    void add(Run& run) {
        run.id = 0;
        m_store.add({&run, 1});
        m_runs[identityOf(run)] = run.id;
        m_merged.runs.push_back(run);
    }

    void add(Comparison& comparison) {
        m_store.add(comparison);
        m_comparisons[keyOf(comparison)] = comparison.id;
        m_merged.comparisons.push_back(comparison);
    }

    /// Its uuid follows from its content, so that it is the same wherever it is joined.
    bool addWhole(Run& whole) {
        std::string content;
        for (const auto& uuid : shardsOf(whole)) {
            content += uuid;
        }
        for (const Result& result : whole.results) {
            content += " " + std::to_string(result.rounds.size());
        }
        whole.uuid = hashOfText(content);
        const bool isNew = !m_runs.contains(whole.uuid);
        if (isNew) {
            add(whole);
        }
        return isNew;
    }

    void addWhole(Comparison whole) {
        if (addWhole(whole.before) && addWhole(whole.after)) {
            whole.uuid = hashOfText(whole.before.uuid + whole.after.uuid);
            add(whole);
            ++m_merged.joined;
        }
    }

    Store& m_store;
    std::map<std::string, int64_t> m_runs;
    std::map<Key, int64_t> m_comparisons;
    Merged m_merged;
};

} // namespace

Merged mergeDatabases(const fs::path& database, std::span<const fs::path> files) {
    // A bad file must not leave a new, empty database behind.
    for (const auto& file : files) {
        const Store check(file, Store::Access::Read);
    }
    Store store(database, Store::Access::Write);
    Merged merged;
    store.atomically([&] {
        Merger merger(store);
        for (const auto& file : files) {
            if (!fs::equivalent(file, database)) {
                merger.take(Store(file, Store::Access::Read));
            }
        }
        merger.joinShards();
        merged = merger.finish();
    });
    return merged;
}

} // namespace opscope
