#include "collector/timing/visit.h"

#include "collector/timing/clock_watch.h"
#include "collector/timing/output_check.h"
#include "collector/timing/pacing.h"
#include "collector/timing/requests.h"
#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"

#include <algorithm>
#include <chrono>
#include <fmt/core.h>
#include <utility>

namespace opscope {
namespace {

// Each copy costs a tensor object per visit.
constexpr int mostSharedCopies = 8191;

struct Contender {
    Worker& worker;
    const Device& device;
    Result& result;
    int copies = 1;
    bool isPrepared = false;
    double evaluationUs = 0;
    std::vector<double> timesUs;

    bool isActive() const { return result.status == Status::Ok; }
};

const Gpu* gpuOf(const Device& device) {
    const auto bus = device.facts.find("pci bus");
    return bus == device.facts.end() ? nullptr : Gpu::at(bus->second);
}

/// Waits a moment. At a steady beat, the timer interrupt could keep landing on the same side.
void stagger(std::mt19937_64& random) {
    using std::chrono::steady_clock;
    const auto end = steady_clock::now() + std::chrono::microseconds(random() % 100);
    while (steady_clock::now() < end) {
    }
}

class Visit {
public:
    Visit(const Plan& plan, Arena& arena, const Graph& graph, std::vector<Contender> contenders,
          uint64_t cursor)
        : m_plan(plan), m_arena(arena), m_graph(graph), m_contenders(std::move(contenders)),
          m_cursor(cursor) {}

    uint64_t cursor() const { return m_cursor; }

    /// Left to their allocations, one side would win and the other seem to have lost support.
    bool refuseUnlessItFits() {
        std::map<const Gpu*, uint64_t> needs;
        for (const auto& side : m_contenders) {
            uint64_t& bytes = needs[gpuOf(side.device)];
            bytes += (side.copies - 1) * weightBytes(m_graph);
            for (const Tensor& tensor : m_graph.tensors) {
                bytes += tensor.viewOf < 0 ? tensor.bytes : 0;
            }
        }
        for (const auto& [gpu, bytes] : needs) {
            if (const auto free = gpu != nullptr ? gpu->freeBytes() : std::nullopt;
                free && bytes > free) {
                for (auto& side : m_contenders) {
                    side.result.status = Status::Unsupported;
                    side.result.timeUs.reset();
                    side.result.reason = fmt::format(
                        "it needs {:.2f} GB of device memory, and {:.2f} GB is free",
                        static_cast<double>(bytes) / 1e9, static_cast<double>(*free) / 1e9);
                }
                return true;
            }
        }
        return false;
    }

    void prepare() {
        for (auto& side : m_contenders) {
            side.worker.send(prepareRequest(m_plan, m_arena, m_graph, side.device, side.copies));
        }
        for (auto& side : m_contenders) {
            side.isPrepared = await(side).isOk();
        }
    }

    /// `results` gives the order: the before side is the one that the other is held against.
    void check(std::span<Result> results) {
        std::optional<OutputCheck> outputCheck;
        for (auto& result : results) {
            auto& side = *std::ranges::find(m_contenders, &result,
                                            [](const Contender& c) { return &c.result; });
            if (!side.isActive()) {
                continue;
            }
            m_arena.poison();
            side.worker.send(RunRequest{{Batch{}}, true});
            if (const auto answer = await(side); answer.isOk()) {
                side.evaluationUs = std::max(answer.batchTimesUs.front(), shortestUs);
                if (!outputCheck) {
                    outputCheck.emplace(m_graph, m_arena);
                }
                outputCheck->judge(result);
            }
        }
    }

    /// The first evaluations include compiling and start-up, and short batches include the call's
    /// overhead, so the length is refined until it holds.
    void calibrate() {
        constexpr int mostSteps = 4;
        int repetitions = 1;
        for (int step = 0; step < mostSteps && isAnyActive(); ++step) {
            for (auto& side : m_contenders) {
                const auto times = run(side, std::vector(step == 0 ? 1 : 2, repetitions));
                if (!times.empty()) {
                    side.evaluationUs = std::max(std::ranges::min(times) / repetitions, shortestUs);
                }
            }
            if (!isAnyActive()) {
                return;
            }
            const int previous =
                std::exchange(repetitions, repetitionsFor(evaluationTimes(), deviceCopies()));
            if (repetitions <= previous + previous / 4) {
                break;
            }
        }
        for (auto& side : m_contenders) {
            side.result.repetitions = side.isActive() ? std::optional(repetitions) : std::nullopt;
        }
    }

    void sample(std::span<const Result> results, std::mt19937_64& random) {
        const auto active = std::ranges::find_if(m_contenders, &Contender::isActive);
        if (active == m_contenders.end()) {
            return;
        }
        const int repetitions = *active->result.repetitions;
        const Pacing pacing(evaluationTimes(), repetitions, m_plan, results);
        for (auto& side : m_contenders) {
            run(side, std::vector(pacing.warmUps(side.device.isCpu), repetitions));
        }
        // Strict alternation gives every slice the same past: a slice of the other side.
        const auto& last = m_contenders.back();
        ClockWatch clocks;
        for (auto& side : m_contenders) {
            clocks.add(gpuOf(side.device), side.result);
        }
        do {
            stagger(random);
            for (auto& side : m_contenders) {
                std::vector lengths{repetitions};
                if (const int leadIn = pacing.leadIn(side.device.isCpu); leadIn > 0) {
                    lengths.insert(lengths.begin(), leadIn);
                }
                if (const auto times = run(side, lengths); !times.empty()) {
                    side.timesUs.push_back(std::max(times.back() / repetitions, shortestUs));
                }
                clocks.look();
            }
            if (clocks.rejectsTurn()) {
                for (auto& side : m_contenders) {
                    side.timesUs.resize(side.isActive() ? side.timesUs.size() - 1 : 0);
                }
            }
        } while (active->isActive() &&
                 !pacing.isEnough(active->timesUs, &last == &*active || !last.isActive()
                                                       ? std::span<const double>()
                                                       : last.timesUs));
        clocks.describe();
    }

    void inspect() {
        for (auto& side : m_contenders) {
            if (side.isActive() && !side.device.isCpu) {
                side.worker.send(
                    RunRequest{.batches = {{0, *side.result.repetitions}}, .inspect = true});
                await(side);
            }
        }
    }

    void finish() {
        for (auto& side : m_contenders) {
            if (side.isPrepared && side.worker.isAlive()) {
                side.worker.send(ReleaseRequest{});
                await(side);
            }
        }
        for (auto& side : m_contenders) {
            if (side.isActive() && !side.timesUs.empty()) {
                auto& rounds = side.result.rounds;
                rounds.push_back({static_cast<int>(rounds.size()) + 1, std::move(side.timesUs)});
                side.result.timeUs = median(roundMedians(side.result));
            } else if (!side.isActive()) {
                side.result.timeUs.reset();
            }
        }
    }

private:
    // The clock's resolution; an op on an empty tensor can take less.
    static constexpr double shortestUs = 0.001;

    bool isAnyActive() const { return std::ranges::any_of(m_contenders, &Contender::isActive); }

    std::vector<double> evaluationTimes() const {
        std::vector<double> times;
        for (const auto& side : m_contenders) {
            if (side.isActive()) {
                times.push_back(side.result.timeUs.value_or(side.evaluationUs));
            }
        }
        return times;
    }

    int deviceCopies() const {
        int copies = 0;
        for (const auto& side : m_contenders) {
            copies = std::max(copies, side.device.isCpu ? 0 : side.copies);
        }
        return copies;
    }

    /// Runs batches of these lengths. Empty if the side is out.
    std::vector<double> run(Contender& side, const std::vector<int>& lengths) {
        if (!side.isActive()) {
            return {};
        }
        RunRequest request;
        for (const int length : lengths) {
            const bool isWholeLaps = !side.device.isCpu && length % side.copies == 0;
            request.batches.push_back(
                {isWholeLaps ? 0 : static_cast<int>(m_cursor % side.copies), length});
            m_cursor += isWholeLaps ? 0 : length;
        }
        side.worker.send(request);
        auto answer = await(side);
        return answer.isOk() ? std::move(answer.batchTimesUs) : std::vector<double>();
    }

    Answer await(Contender& side) const {
        return awaitInto(side.worker, m_plan, m_graph, side.result);
    }

    const Plan& m_plan;
    Arena& m_arena;
    const Graph& m_graph;
    std::vector<Contender> m_contenders;
    uint64_t m_cursor;
};

} // namespace

int sharedRingCopies(const Plan& plan, const Station& station, const Graph& graph) {
    const bool hasRing = plan.isCold && plan.isTimed && station.threads;
    return hasRing ? ringCopies(graph, station.cpuCacheBytes, mostSharedCopies) : 1;
}

void visit(const Plan& plan, Crew& crew, Arena& arena, const Graph& graph,
           std::span<const size_t> order, std::span<Result> results, VisitState& state) {
    const bool isFirst = results.front().rounds.empty();
    const uint64_t copyBytes = weightBytes(graph);
    crew.complete(order);
    std::vector<Contender> contenders;
    for (const size_t side : order) {
        const auto& device = crew.station().devices[side];
        const int copies = ringCopiesOf(plan, crew.station(), device, graph, results[side]);
        contenders.push_back({crew.worker(side), device, results[side], copies});
    }

    Visit current(plan, arena, graph, std::move(contenders),
                  copyBytes == 0 ? 0 : (state.ringPosition + copyBytes - 1) / copyBytes);
    if (current.refuseUnlessItFits()) {
        return;
    }
    if (isFirst) {
        arena.poison();
    } else {
        arena.restore();
    }
    current.prepare();
    if (isFirst) {
        current.check(results);
    }
    if (plan.isTimed) {
        if (isFirst) {
            current.calibrate();
        }
        current.sample(results, state.random);
        if (isFirst) {
            current.inspect();
        }
    }
    current.finish();
    if (const int copies = sharedRingCopies(plan, crew.station(), graph); copies > 1) {
        state.ringPosition = current.cursor() % copies * copyBytes;
    }
}

} // namespace opscope
