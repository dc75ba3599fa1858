#include "collector/sampling/block_counter.h"
#include "collector/sampling/session.h"
#include "collector/timing/run_header.h"
#include "collector/timing/visit.h"
#include "db/analysis/statistics.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

/// One case in a fresh worker of its own, which is started with `environment`.
class Runner {
public:
    Runner(Plan plan, std::vector<std::string> environment, const Station& station,
           const Arena& arena, const Graph& graph, int copies)
        : m_plan(std::move(plan)), m_crew(m_plan, station, arena), m_copies(copies) {
        m_plan.sides.front().environment = std::move(environment);
        m_crew.complete(std::array{size_t{0}});
        arena.restore();
        ask(PrepareRequest{graph.tensors, arena.placements(), copies, m_plan.isCold,
                           m_plan.modelWeights},
            0);
    }

    /// Returns when each batch ran.
    std::vector<Window> run(const Result& timed, int batches) {
        RunRequest request;
        request.batches.reserve(batches);
        for (int i = 0; i < batches; ++i) {
            request.batches.push_back({m_cursor, *timed.repetitions});
            m_cursor = (m_cursor + *timed.repetitions) % m_copies;
        }
        const Answer answer = ask(request, batches * *timed.repetitions * *timed.timeUs / 1e6);
        std::vector<Window> windows;
        windows.reserve(batches);
        for (size_t i = 0; const int64_t startNs : answer.batchStartsNs) {
            windows.push_back({startNs, startNs + std::llround(answer.batchTimesUs[i++] * 1e3)});
        }
        return windows;
    }

private:
    Answer ask(const Request& request, double expectedSeconds) {
        Worker& worker = m_crew.worker(0);
        worker.send(request);
        auto answer = worker.await(m_plan.timeoutSeconds.value_or(60) + 20 * expectedSeconds);
        if (!answer.isOk()) {
            throw MeasureError(answer.reason);
        }
        return answer;
    }

    Plan m_plan;
    Crew m_crew;
    int m_copies;
    int m_cursor = 0;
};

/// A case's time is a median, so its profile also leaves out the batches that were held up.
void dropDisturbed(std::vector<Window>& batches) {
    constexpr double disturbed = 1.5;
    std::vector<double> lengths(batches.size());
    const auto lengthOf = [](const Window& batch) {
        return static_cast<double>(batch.endNs - batch.startNs);
    };
    std::ranges::transform(batches, lengths.begin(), lengthOf);
    const double limit = disturbed * median(lengths);
    std::erase_if(batches, [&](const Window& batch) { return lengthOf(batch) > limit; });
}

class CaseProfiler {
public:
    CaseProfiler(const Plan& plan, std::span<const Station> stations, const ProfileOptions& options,
                 double seconds, ProfileSession& session)
        : m_plan(plan), m_stations(stations), m_options(options), m_seconds(seconds),
          m_session(session) {}

    /// The results are of one case, in ascending threads.
    void profile(std::span<const Result* const> results) {
        const std::string& caseText = results.front()->key.caseText;
        const Graph graph = lower(parseCase(caseText));
        ArenaLayout layout;
        for (const Result* result : results) {
            layout.add(graph, sharedRingCopies(m_plan, stationOf(*result), graph));
        }
        Arena arena(std::move(layout));
        arena.select(graph, 0);
        std::vector<ThreadTally> tallies;
        for (const Result* result : results) {
            try {
                tallies.push_back(sample(*result, arena, graph));
                if (m_options.counts) {
                    count(*result, arena, graph, tallies.back());
                }
            } catch (const MeasureError& error) {
                m_session.noteTrouble(fmt::format("{}, profiling {} failed: {}.",
                                                  onThreads(*result->key.threads), caseText,
                                                  error.what()));
            }
        }
        m_session.addRows(tallies, caseText);
    }

private:
    const Station& stationOf(const Result& result) const {
        return *std::ranges::find_if(m_stations, [&](const Station& station) {
            return station.threads == result.key.threads && station.devices.front().isCpu;
        });
    }

    ThreadTally sample(const Result& result, const Arena& arena, const Graph& graph) {
        // More would not fit in one message.
        constexpr double mostBatchesAtOnce = 2000;
        constexpr int warmUps = 2;
        const Station& station = stationOf(result);
        const auto sampler = m_session.startSampler();
        Runner runner(m_plan, sampler->addedTo(m_plan.sides.front().environment), station, arena,
                      graph, sharedRingCopies(m_plan, station, graph));
        const double batchSeconds = *result.repetitions * *result.timeUs / 1e6;
        runner.run(result, batchSeconds < m_seconds / 4 ? warmUps : 1);
        std::vector<Window> windows;
        for (double left = std::ceil(m_seconds / batchSeconds); left > 0;
             left -= mostBatchesAtOnce) {
            std::ranges::copy(
                runner.run(result, static_cast<int>(std::min(left, mostBatchesAtOnce))),
                std::back_inserter(windows));
        }
        dropDisturbed(windows);
        ThreadTally tally = tallySamples(m_session.place(sampler->finish()), windows,
                                         *station.threads, ChargeWaiting::ToWhole);
        tally.evaluations = static_cast<double>(windows.size()) * *result.repetitions;
        // The counting pass runs nothing but batches, so all that it counts belongs to them.
        tally.samplesLeftOut.clear();
        return tally;
    }

    void count(const Result& result, const Arena& arena, const Graph& graph,
               ThreadTally& tally) const {
        BlockCounter counter(tally);
        if (counter.hasWork()) {
            Runner runner(m_plan, counter.addedTo(m_plan.sides.front().environment),
                          stationOf(result), arena, graph, 1);
            counter.reset();
            runner.run(result, 1);
            tally.counts = counter.counts(*result.repetitions);
        }
    }

    const Plan& m_plan;
    std::span<const Station> m_stations;
    const ProfileOptions& m_options;
    double m_seconds;
    ProfileSession& m_session;
};

} // namespace

Troubles profileResults(const Plan& plan, std::span<const size_t> results,
                        const ProfileOptions& options, Run& run) {
    const Topology topology;
    const auto stations = stationsOf(plan, topology);
    if (describeSide(plan, 0, stations, topology).build.hash != run.build.hash) {
        throw InputError(fmt::format(
            "{} has changed since it was measured; compare the builds again", run.build.source));
    }
    std::map<std::string, std::vector<const Result*>> byCase;
    for (const size_t index : results) {
        byCase[run.results[index].key.caseText].push_back(&run.results[index]);
    }
    // A few cases get a second each, and many share about ten.
    const double seconds =
        options.secondsPerCase.value_or(std::clamp(10.0 / results.size(), 0.2, 1.0));
    ProfileSession session(options, run);
    CaseProfiler profiler(plan, stations, options, seconds, session);
    try {
        for (size_t done = 0; auto& [caseText, each] : byCase) {
            options.announce(
                fmt::format("profiling {} of {}: {}", ++done, byCase.size(), caseText));
            std::ranges::sort(each, {}, [](const Result* result) { return result->key.threads; });
            profiler.profile(each);
        }
    } catch (const Interrupted&) {
        session.noteTrouble("Profiling was interrupted. The profile has the cases that were done.");
    }
    return session.finish();
}

Plan planOfStoredRun(const Run& run) {
    const auto condition = [&](const std::string& name) {
        if (!run.conditions.contains(name) || run.build.hash.empty()) {
            throw InputError(
                fmt::format("run {} was imported, so there is no build to profile", run.id));
        }
        return run.conditions.at(name);
    };
    Plan plan;
    plan.cpus = condition("cpus");
    plan.numa = condition("numa");
    plan.isCold = condition("cache") == "cold";
    plan.modelWeights = condition("weights") == "model";
    Side& side = plan.sides.emplace_back(Side{resolveBuild(run.build.source)});
    for (const auto& [name, value] : run.conditions) {
        if (constexpr std::string_view prefix = "env "; name.starts_with(prefix)) {
            side.environment.push_back(name.substr(prefix.size()) + "=" + value);
        }
    }
    std::set<std::string> backends;
    std::set<int> threads;
    for (const Result& result : run.results) {
        backends.insert(result.key.backend);
        threads.insert(result.key.threads.value_or(1));
    }
    plan.backends.assign(backends.begin(), backends.end());
    plan.threads.assign(threads.begin(), threads.end());
    return plan;
}

} // namespace opscope
