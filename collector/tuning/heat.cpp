#include "collector/tuning/heat.h"

#include "collector/timing/output_check.h"
#include "collector/timing/pacing.h"
#include "collector/timing/requests.h"
#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"
#include "db/analysis/variants.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <set>

namespace opscope {
namespace {

constexpr size_t pacerSide = 0;
constexpr size_t entrantSide = 1;
constexpr size_t mostVariants = 4096;
// A visit takes slices until it has lasted long enough, within these numbers.
constexpr double visitUs = 20'000;
constexpr size_t leastSlices = 3;
constexpr size_t mostSlices = 64;

/// A variant that is prepared in a worker. Whatever goes wrong is noted in its result.
class Runner {
public:
    Runner(const Plan& plan, Crew& crew, size_t side, const Arena& arena, Entrants& field,
           Result& result)
        : m_plan(plan), m_field(field), m_result(result), m_device(crew.station().devices[side]),
          m_copies(ringCopiesOf(plan, crew.station(), m_device, field.graph, result)) {
        crew.complete(std::array{side});
        m_worker = &crew.worker(side);
        auto request = prepareRequest(plan, arena, field.graph, m_device, m_copies);
        if (result.facts.contains(variant_fact::name)) {
            request.variant = result.facts.at(variant_fact::name);
        }
        m_prepared = ask(request);
    }

    bool isOk() const { return m_result.status == Status::Ok; }
    const std::vector<std::string>& variants() const { return m_prepared.variants; }
    void runAndReadBack() { ask(RunRequest{.batches = {Batch{}}, .readBack = true}); }
    void inspect() { ask(RunRequest{.batches = {{0, m_repetitions}}, .inspect = true}); }

    /// Warms up, and finds the length of a slice.
    void calibrate() {
        for (int step = 0; step < 3 && isOk(); ++step) {
            const double evaluationUs = slice();
            m_repetitions = repetitionsFor(std::array{evaluationUs}, m_device.isCpu ? 0 : m_copies);
        }
        m_result.repetitions = m_repetitions;
    }

    /// The time of one evaluation. An untimed one first undoes what the other worker did to the
    /// caches, and wakes the device.
    double slice() {
        const Answer answer = ask(RunRequest{.batches = {nextBatch(1), nextBatch(m_repetitions)}});
        return answer.isOk() ? std::max(answer.batchTimesUs.back() / m_repetitions, 0.001) : 1;
    }
    double sliceUs(double evaluationUs) const { return evaluationUs * (m_repetitions + 1); }

    void release() {
        if (m_prepared.isOk() && m_worker->isAlive()) {
            m_worker->send(ReleaseRequest{});
            awaitInto(*m_worker, m_plan, m_field.graph, m_result);
        }
    }

private:
    Answer ask(const Request& request) {
        if (!isOk()) {
            return {{OPSCOPE_FAILED}};
        }
        m_worker->send(request);
        return awaitInto(*m_worker, m_plan, m_field.graph, m_result);
    }

    /// Whole laps of a device's ring are always the same batch, which it can replay.
    Batch nextBatch(int length) {
        if (!m_device.isCpu && m_repetitions % m_copies == 0) {
            return {length == m_repetitions ? 0 : m_copies - 1, length};
        }
        const auto first = static_cast<int>(m_field.ringCursor % m_copies);
        m_field.ringCursor += length;
        return {first, length};
    }

    const Plan& m_plan;
    Entrants& m_field;
    Result& m_result;
    const Device& m_device;
    int m_copies;
    Worker* m_worker = nullptr;
    Answer m_prepared;
    int m_repetitions = 1;
};

/// An entrant's slices, and the pacer's between them.
struct Visit {
    size_t entrant;
    std::vector<double> pacerUs;
    std::vector<double> ownUs;
};

void alternate(Runner& pacer, Runner& runner, Visit& visit) {
    double spentUs = 0;
    while (pacer.isOk() && runner.isOk() && visit.ownUs.size() < mostSlices &&
           (visit.ownUs.size() < leastSlices || spentUs < visitUs)) {
        spentUs += pacer.sliceUs(visit.pacerUs.emplace_back(pacer.slice()));
        spentUs += runner.sliceUs(visit.ownUs.emplace_back(runner.slice()));
    }
}

/// Scales each visit's samples to what they would have been at the pacer's usual speed.
void addRounds(Entrants& field, std::vector<Visit> visits) {
    std::vector<double> pacerUs;
    for (const Visit& visit : visits) {
        pacerUs.insert(pacerUs.end(), visit.pacerUs.begin(), visit.pacerUs.end());
    }
    const double usualUs = visits.empty() ? 0 : median(pacerUs);
    for (Visit& visit : visits) {
        const double ratio = std::exp(median(neighbourLogRatios(visit.pacerUs, visit.ownUs)));
        const double factor = usualUs * ratio / median(visit.ownUs);
        for (double& time : visit.ownUs) {
            time *= factor;
        }
        auto& rounds = field.entrants[visit.entrant].rounds;
        rounds.push_back({static_cast<int>(rounds.size()) + 1, std::move(visit.ownUs)});
    }
}

/// A variant becomes one more key of its case, so that it is a result like any other.
std::string caseTextWith(const std::string& caseText, const std::string& variant) {
    std::string word;
    for (const unsigned char c : variant) {
        word += c == '=' ? "" : std::string(1, std::isalnum(c) != 0 ? static_cast<char>(c) : '_');
    }
    const bool hasKeys = caseText.ends_with(')') && !caseText.ends_with("()");
    return hasKeys ? fmt::format("{},variant={})", caseText.substr(0, caseText.size() - 1), word)
                   : fmt::format("{}(variant={})", caseText.substr(0, caseText.find('(')), word);
}

} // namespace

void enterVariants(const Plan& plan, Crew& crew, Arena& arena, Entrants& field) {
    arena.poison();
    Runner usual(plan, crew, entrantSide, arena, field, field.whole);
    usual.release();
    if (usual.isOk() && (usual.variants().empty() || usual.variants().size() > mostVariants)) {
        field.whole.status = Status::Unsupported;
        field.whole.reason = usual.variants().empty()
                                 ? "its kernel has no variants"
                                 : fmt::format("it has over {} variants", mostVariants);
    }
    std::set<std::string> names;
    std::set<std::string> texts;
    for (const std::string& name : usual.variants()) {
        if (!usual.isOk() || name.empty() || !names.insert(name).second) {
            continue;
        }
        Result entrant{
            .key = field.whole.key, .flop = field.whole.flop, .bytes = field.whole.bytes};
        entrant.facts = {{variant_fact::name, name},
                         {variant_fact::caseText, entrant.key.caseText}};
        if (field.entrants.empty()) {
            entrant.facts[variant_fact::isDefault] = "yes";
        }
        std::string spelling = name;
        while (!texts.insert(caseTextWith(entrant.key.caseText, spelling)).second) {
            spelling += '_';
        }
        entrant.key.caseText = caseTextWith(entrant.key.caseText, spelling);
        field.racing.push_back(field.entrants.size());
        field.entrants.push_back(std::move(entrant));
    }
}

void runHeat(const Plan& plan, Crew& crew, Arena& arena, Entrants& field, std::mt19937_64& random) {
    Result& leader = field.entrants[field.racing.front()];
    std::optional<OutputCheck> check;
    std::vector<size_t> order = field.racing;
    std::shuffle(order.begin() + 1, order.end(), random);
    // Without a reference, the others' outputs are held against the default's, so it goes first.
    if (!leader.rounds.empty()) {
        std::swap(order.front(), order[random() % order.size()]);
    }

    arena.poison();
    Runner pacer(plan, crew, pacerSide, arena, field, leader);
    pacer.calibrate();
    std::vector<Visit> visits;
    for (const size_t index : order) {
        Result& entrant = field.entrants[index];
        if (!pacer.isOk()) {
            break;
        }
        const bool isFirst = entrant.rounds.empty();
        arena.poison();
        Runner runner(plan, crew, entrantSide, arena, field, entrant);
        if (isFirst) {
            runner.runAndReadBack();
        }
        if (isFirst && runner.isOk()) {
            (check ? *check : check.emplace(field.graph, arena)).judge(entrant);
        }
        runner.calibrate();
        Visit visit{index};
        alternate(pacer, runner, visit);
        if (isFirst && !crew.station().devices[entrantSide].isCpu) {
            runner.inspect();
        }
        runner.release();
        if (runner.isOk()) {
            visits.push_back(std::move(visit));
        }
    }
    pacer.release();
    // A round that lost its pacer is run again behind another.
    if (pacer.isOk()) {
        addRounds(field, std::move(visits));
    }
}

} // namespace opscope
