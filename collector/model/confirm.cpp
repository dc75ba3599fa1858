#include "collector/model/confirm.h"

#include "collector/machine/topology.h"
#include "collector/worker/clock.h"
#include "collector/worker/interruption.h"
#include "db/analysis/case_text.h"
#include "db/analysis/model_calls.h"
#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"
#include "db/import/import.h"
#include "kernels/cases/args.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <random>
#include <set>
#include <utility>

namespace opscope {
namespace {

constexpr int mostRounds = 20;

struct Place {
    std::array<std::string, 2> backends;
    std::optional<int> threads;

    auto operator<=>(const Place&) const = default;
};

Place placeOf(const Comparison& comparison, size_t result) {
    const ResultKey& after = comparison.after.results[result].key;
    return {{comparison.before.results[result].key.backend, after.backend}, after.threads};
}

/// From llama-bench's name for a test. Empty for one that has both phases.
std::string_view phaseOf(std::string_view test) {
    return test.find('_') != std::string_view::npos
               ? ""
               : nameOf(test.starts_with("pp") ? PromptPhase : GenerationPhase);
}

class Confirmation {
public:
    Confirmation(const Plan& plan, const BenchedModel& model, Comparison& comparison, Place place)
        : m_plan(plan), m_model(model), m_comparison(comparison), m_place(std::move(place)) {
        for (size_t i = 0; i < comparison.after.results.size(); ++i) {
            if (comparison.after.results[i].facts.contains(confirmsFact) &&
                placeOf(comparison, i) == m_place) {
                m_tests.push_back(i);
            }
        }
    }

    const std::vector<size_t>& tests() const { return m_tests; }

    void addRound(size_t firstSide) {
        std::array<std::vector<Result>, 2> results;
        results[firstSide] = bench(firstSide);
        results[1 - firstSide] = bench(1 - firstSide);
        if (results[0].size() != results[1].size()) {
            throw MeasureError("the two builds' llama-bench run different tests");
        }
        for (size_t test = 0; test < results[0].size(); ++test) {
            if (test == m_tests.size()) {
                addTest(results[1], test);
            }
            for (size_t side = 0; side < 2; ++side) {
                Result& stored = resultsOf(side)[m_tests[test]];
                stored.rounds.push_back({static_cast<int>(stored.rounds.size()) + 1,
                                         std::move(results[side][test].rounds.at(0).timesUs)});
                stored.timeUs = median(roundMedians(stored));
            }
        }
    }

    /// Renews the tests' verdicts, and says whether they are sharp enough to hold a prediction to.
    bool judge() {
        bool isSettled = !m_tests.empty();
        for (const size_t index : m_tests) {
            const Result& before = m_comparison.before.results[index];
            const Result& after = m_comparison.after.results[index];
            auto judgement =
                judgePair(before, after, {m_plan.tolerance, m_tests.size(), m_plan.gate});
            judgement.verdict.before = judgement.verdict.after = index;
            std::erase_if(m_comparison.cases, [&](const auto& old) { return old.after == index; });
            m_comparison.cases.push_back(judgement.verdict);
            const auto rounds = roundLogRatios(before, after);
            isSettled = isSettled && judgement.settled &&
                        studentRadius(rounds, Thresholds::sameAlpha) <=
                            std::max(m_plan.tolerance / 2, std::abs(mean(rounds)) / 20);
        }
        return isSettled;
    }

private:
    std::vector<Result>& resultsOf(size_t side) {
        return (side == 0 ? m_comparison.before : m_comparison.after).results;
    }

    std::vector<Result> bench(size_t side) const {
        // Three is the fewest of which a median rejects a stall.
        std::vector<std::string> arguments{"-r", "3"};
        const Topology topology;
        auto cpus = m_plan.cpus.empty() ? topology.cpusInOrder() : topology.parseCpus(m_plan.cpus);
        if (m_place.threads) {
            arguments.insert(arguments.end(), {"-t", std::to_string(*m_place.threads)});
            cpus.resize(std::min<size_t>(cpus.size(), *m_place.threads));
        }
        auto invocation =
            benchInvocation(m_model, m_plan.sides[side], m_place.backends[side], arguments);
        invocation.cpus = std::move(cpus);
        const Ended ended = runProgram(invocation);
        if (ended.status != 0) {
            throw MeasureError(fmt::format("{}'s llama-bench failed: {}",
                                           m_plan.sides[side].source.name, ended.complaint()));
        }
        return readResults(ended.out, "llama-bench").at(0).results;
    }

    /// Builds describe one model differently, so a test is named after the file.
    void addTest(const std::vector<Result>& tests, size_t test) {
        const auto nameOfTest = [](const Result& each) { return opOfCase(each.key.caseText); };
        const auto phase = phaseOf(nameOfTest(tests[test]));
        const bool isAlone = std::ranges::count_if(tests, [&](const Result& each) {
                                 return phaseOf(nameOfTest(each)) == phase;
                             }) == 1;
        Case named = parseCase(tests[test].key.caseText);
        // These say no more than the backend does.
        for (const auto* key :
             {"model", "nopo", "sm", "main_gpu", m_place.backends[1] == "cpu" ? "ngl" : ""}) {
            takeKey(named, key);
        }
        std::string model = m_model.file.stem();
        std::ranges::replace_if(
            model, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; },
            '_');
        named.params.insert(named.params.begin(), {"model", model});

        m_tests.push_back(m_comparison.after.results.size());
        for (size_t side = 0; side < 2; ++side) {
            Result& result = resultsOf(side).emplace_back();
            result.key = {named.text(), m_place.backends[side], m_place.threads};
            result.tokens = tests[test].tokens;
            result.facts[confirmsFact] = isAlone && !phase.empty() ? phase : "no one phase";
        }
    }

    const Plan& m_plan;
    const BenchedModel& m_model;
    Comparison& m_comparison;
    Place m_place;
    std::vector<size_t> m_tests; ///< Indices into the results of both sides.
};

} // namespace

void requireConfirmable(const std::vector<Side>& sides) {
    for (const Side& side : sides) {
        if (llamaBenchOf(side.source).empty()) {
            throw InputError(fmt::format("--confirm runs each build's own llama-bench, and {} has "
                                         "none; build that target too",
                                         side.source.name));
        }
    }
}

bool confirmComparison(const Plan& plan, const BenchedModel& model, Comparison& comparison,
                       const std::filesystem::path& database, const ProgressListener& listener) {
    std::set<Place> places;
    for (size_t i = 0; i < comparison.after.results.size(); ++i) {
        places.insert(placeOf(comparison, i));
    }
    Store store(database, Store::Access::Write);
    const InterruptionScope scope;
    const int64_t start = nowNs();
    Progress progress{.total = places.size()};
    const auto isOutOfTime = [&] {
        progress.elapsedSeconds = static_cast<double>(nowNs() - start) / 1e9;
        return plan.timeLimitSeconds && progress.elapsedSeconds >= *plan.timeLimitSeconds;
    };
    // Each side goes first in every other round, so that a steady drift cancels.
    size_t firstSide = std::random_device()() % 2;
    try {
        for (const Place& place : places) {
            Confirmation confirmation(plan, model, comparison, place);
            bool isSettled = confirmation.judge();
            for (progress.round = 1; !isSettled && progress.round <= mostRounds && !isOutOfTime();
                 ++progress.round) {
                listener(progress);
                confirmation.addRound(std::exchange(firstSide, 1 - firstSide));
                isSettled = confirmation.judge();
                store.update(comparison, confirmation.tests());
            }
            store.update(comparison, {});
            ++progress.settled;
        }
    } catch (const Interrupted&) {
        return true;
    }
    return false;
}

} // namespace opscope
