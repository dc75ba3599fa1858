#include "collector/tuning/tune.h"

#include "collector/machine/system.h"
#include "collector/timing/run_header.h"
#include "collector/timing/visit.h"
#include "collector/tuning/heat.h"
#include "collector/worker/interruption.h"
#include "db/analysis/variants.h"
#include "db/store/store.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <chrono>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr size_t mostRounds = 8;

class Tuning {
public:
    Tuning(Plan plan, Search search, std::span<const Station> stations,
           const ProgressListener& listener)
        : m_plan(std::move(plan)), m_search(search), m_stations(stations), m_listener(listener) {
        // One worker sets the pace, and the other takes the entrants in turn.
        m_plan.sides.push_back(m_plan.sides.front());
        for (const Case& opCase : m_plan.cases) {
            m_graphs.push_back(lower(opCase));
        }
        for (const Station& station : stations) {
            for (size_t i = 0; i < m_graphs.size(); ++i) {
                const ResultKey key{m_plan.cases[i].text(), station.devices[0].backend,
                                    station.threads};
                const Result whole{
                    .key = key, .flop = m_graphs[i].flop, .bytes = m_graphs[i].bytes};
                m_fields.push_back({m_graphs[i], whole});
            }
        }
    }

    void measure() {
        for (size_t i = 0; i < m_stations.size(); ++i) {
            Station station = m_stations[i];
            station.devices.push_back(station.devices.front());
            auto fields = std::span(m_fields).subspan(i * m_graphs.size(), m_graphs.size());
            while (!fields.empty() && !isOutOfTime()) {
                fields = fields.subspan(measureFirstOf(fields, station));
            }
        }
    }

    bool isDone() const { return std::ranges::all_of(m_fields, isSettled); }

    /// Cases without a whole round are left out.
    std::vector<Result> results() {
        std::vector<Result> all;
        for (Entrants& field : m_fields) {
            settleTimes(field.entrants);
            if (field.whole.status != Status::Ok) {
                all.push_back(field.whole);
            } else if (isSettled(field) || leaderOf(field.entrants)) {
                all.insert(all.end(), field.entrants.begin(), field.entrants.end());
            }
        }
        return all;
    }

    double elapsedSeconds() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
    }

private:
    static bool isSettled(const Entrants& field) {
        return field.whole.status != Status::Ok ||
               (!field.entrants.empty() && field.racing.empty());
    }
    bool isOutOfTime() const {
        return elapsedSeconds() > m_plan.timeLimitSeconds.value_or(HUGE_VAL);
    }

    /// Measures as many as fit in memory together, and returns their number.
    size_t measureFirstOf(std::span<Entrants> fields, const Station& station) {
        // Each worker may keep a copy of its own.
        const uint64_t budget = availableMemory() / 3;
        ArenaLayout layout;
        size_t count = 0;
        for (ArenaLayout larger; count < fields.size(); ++count, layout = larger) {
            larger.add(fields[count].graph, sharedRingCopies(m_plan, station, fields[count].graph));
            if (larger.bytes() > budget) {
                break;
            }
        }
        if (count == 0) {
            fields[0].whole.status = Status::Unsupported;
            fields[0].whole.reason = "it needs more memory than is available";
            return 1;
        }
        Arena arena(layout);
        while (!std::ranges::all_of(fields.first(count), isSettled) && !isOutOfTime()) {
            runRound(fields.first(count), station, arena);
        }
        return count;
    }

    void runRound(std::span<Entrants> fields, const Station& station, Arena& arena) {
        Crew crew(m_plan, station, arena);
        crew.complete(std::array{size_t{0}, size_t{1}});
        ++m_round;
        for (Entrants& field : fields) {
            if (isSettled(field) || isOutOfTime()) {
                continue;
            }
            m_listener({static_cast<size_t>(std::ranges::count_if(m_fields, isSettled)),
                        m_fields.size(), m_round, elapsedSeconds()});
            arena.select(field.graph, m_random() % 64 * 64);
            if (field.entrants.empty()) {
                enterVariants(m_plan, crew, arena, field);
            }
            if (!field.racing.empty()) {
                runHeat(m_plan, crew, arena, field, m_random);
                chooseRacers(field);
            }
        }
    }

    void chooseRacers(Entrants& field) const {
        std::erase_if(field.racing,
                      [&](size_t i) { return field.entrants[i].status != Status::Ok; });
        const auto leader = leaderOf(field.entrants);
        if (!leader) {
            return;
        }
        if (field.entrants[*leader].rounds.size() >= mostRounds) {
            field.racing.clear();
        } else if (m_search == Search::Race) {
            field.racing = stillRacing(field.entrants, m_plan.tolerance);
        } else {
            std::ranges::partition(field.racing, [&](size_t i) { return i == *leader; });
        }
    }

    Plan m_plan;
    Search m_search;
    std::span<const Station> m_stations;
    const ProgressListener& m_listener;
    std::vector<Graph> m_graphs;
    std::vector<Entrants> m_fields; ///< By station, then by case.
    std::mt19937_64 m_random{std::random_device()()};
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
    int m_round = 0;
};

} // namespace

Collected<Run> collectVariants(const Plan& plan, Search search,
                               const std::filesystem::path& database,
                               const ProgressListener& listener) {
    const Topology topology;
    const auto stations = stationsOf(plan, topology);
    Tuning tuning(plan, search, stations, listener);
    Collected<Run> collected;
    Run& run = collected.record;
    static_cast<RunHeader&>(run) = describeSide(plan, 0, stations, topology);
    run.conditions["search"] = search == Search::Race ? "race" : "exhaustive";
    Store store(database, Store::Access::Write);
    const InterruptionScope scope;
    try {
        tuning.measure();
    } catch (const Interrupted&) {
        collected.wasInterrupted = true;
    }
    run.results = tuning.results();
    if (racesOf(run).empty()) {
        throw MeasureError(run.results.empty()
                               ? "it stopped before any case had a whole round"
                               : fmt::format("nothing to tune in {} on {}: {}",
                                             plan.sides[0].source.name, run.results[0].key.backend,
                                             run.results[0].reason));
    }
    for (const auto& [opCase, reason] : plan.unknownCases) {
        run.results.push_back(
            {ResultKey{opCase.text(), stations[0].devices[0].backend, stations[0].threads},
             Status::Unsupported, reason});
    }
    run.observed["duration"] = fmt::format("{:.1f} s", tuning.elapsedSeconds());
    collected.wasCutShort = !tuning.isDone();
    if (collected.wasCutShort) {
        run.notes.emplace_back("Tuning stopped early: some races are open or were not begun.");
    }
    store.add({&run, 1});
    return collected;
}

} // namespace opscope
