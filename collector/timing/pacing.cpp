#include "collector/timing/pacing.h"

#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

namespace opscope {
namespace {

double knob(const char* name, double value) {
    const char* text = std::getenv(name);
    return text == nullptr ? value : std::atof(text);
}

const double cpuSliceUs = knob("K_SLICE", 100);
const double deviceSliceUs = knob("K_DSLICE", 1000);
constexpr double longSliceUs = 20'000;
constexpr double mostRepetitions = 1024;
const double shortestVisitUs = knob("K_SHORT", 12'000);
const double longestVisitUs = knob("K_VISIT", 100'000);
const double precision = knob("K_PREC", 4);
constexpr size_t mostSlices = 256;
constexpr double patientRounds = 6;

} // namespace

int repetitionsFor(std::span<const double> evaluationUs, int deviceCopies) {
    const auto [fastest, slowest] = std::ranges::minmax(evaluationUs);
    const double wanted = std::ceil((deviceCopies > 0 ? deviceSliceUs : cpuSliceUs) / fastest);
    const double repetitions =
        std::clamp(std::min(wanted, std::floor(longSliceUs / slowest)), 1.0, mostRepetitions);
    // Whole laps of the ring make every slice the same graph, which a GPU can then replay.
    if (deviceCopies > 0 && deviceCopies * slowest <= longSliceUs) {
        return static_cast<int>(std::ceil(repetitions / deviceCopies)) * deviceCopies;
    }
    return static_cast<int>(repetitions);
}

Pacing::Pacing(std::span<const double> evaluationUs, int repetitions, const Plan& plan,
               std::span<const Result> results)
    : m_repetitions(repetitions), m_slowestUs(std::ranges::max(evaluationUs)),
      m_turnUs(repetitions * std::reduce(evaluationUs.begin(), evaluationUs.end())),
      m_isCold(plan.isCold) {
    // A case that is still open after several rounds is close to a threshold, or noisy.
    const double effort =
        std::clamp(static_cast<double>(results.front().rounds.size()) / patientRounds, 1.0, 3.0);
    m_budgetUs = longestVisitUs * effort;
    m_wantedError = plan.tolerance / precision / std::sqrt(effort);
    if (results.size() == 1) {
        m_wantedError *= 2; // Without a partner, the machine's drift outweighs this anyway.
    } else if (results[0].timeUs && results[1].timeUs) {
        // A large change needs no fine measurement.
        constexpr double errorsPerChange = 16;
        const double change = std::abs(std::log(*results[1].timeUs / *results[0].timeUs));
        m_wantedError = std::max(m_wantedError, change / errorsPerChange);
    }
}

int Pacing::warmUps(bool isCpu) const {
    // ggml's CUDA backend captures a graph on its second call and replays it from the third.
    const double sliceUs = m_repetitions * m_slowestUs;
    return sliceUs > (isCpu ? 10 * cpuSliceUs : longSliceUs) ? 1 : 3;
}

int Pacing::leadIn(bool isCpu) const {
    if (!isCpu) {
        // This takes the device's switch between processes. Another length would be another graph.
        return m_slowestUs * m_repetitions < longSliceUs ? m_repetitions : 0;
    }
    return m_slowestUs < (m_isCold ? 1 : 10) * cpuSliceUs ? std::max(1, m_repetitions / 4) : 0;
}

bool Pacing::isEnough(std::span<const double> firstUs, std::span<const double> secondUs) const {
    constexpr size_t slicesToJudgeSpread = 6;
    const size_t slices = firstUs.size();
    const double spentUs = static_cast<double>(slices) * m_turnUs;
    if (slices >= mostSlices || spentUs >= m_budgetUs) {
        // Three is the fewest of which a median rejects a stall.
        return slices >= 3 || spentUs >= 10 * m_budgetUs;
    }
    // Judging takes time too, so long visits are judged now and then.
    if (slices < slicesToJudgeSpread || spentUs < shortestVisitUs ||
        slices % (1 + slices / 16) != 0) {
        return false;
    }
    // Only the spread decides, never the sign, so stopping favours neither side.
    const double spread = robustDeviation(
        neighbourLogRatios(firstUs, secondUs.empty() ? firstUs.subspan(2) : secondUs));
    return spread / std::sqrt(static_cast<double>(slices)) <= m_wantedError;
}

} // namespace opscope
