#include "collector/timing/pacing.h"

#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opscope {
namespace {

// Short slices dodge most timer interrupts, and keep partners close in time.
constexpr double cpuSliceUs = 100;
// Long enough that a launch and a synchronisation are about 1% of it.
constexpr double deviceSliceUs = 1000;
constexpr double longSliceUs = 20'000;
constexpr double mostRepetitions = 1024;
constexpr size_t mostSlices = 256;
constexpr size_t earlyRounds = 6;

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
    // A case that is still open after the early rounds is close to a threshold, or noisy.
    const size_t rounds = results.front().rounds.size();
    const double effort = std::clamp(static_cast<double>(rounds) / earlyRounds, 1.0, 3.0);
    m_shortestUs = rounds < earlyRounds ? 12'000 : 2'000;
    m_budgetUs = 100'000 * effort;
    m_wantedError = plan.tolerance / 4 / effort;
    if (results.size() == 1) {
        m_wantedError *= 2; // Without a partner, the machine's drift outweighs this anyway.
        return;
    }
    // Neither a large change nor a large spread between processes needs a fine measurement.
    const auto observations = roundLogRatios(results[0], results[1]);
    if (!observations.empty()) {
        m_wantedError = std::max(m_wantedError, std::abs(mean(observations)) / 16);
    }
    if (observations.size() >= earlyRounds) {
        m_wantedError = std::max(m_wantedError, std::sqrt(sampleVariance(observations)) / 3);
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
    if (slices < slicesToJudgeSpread || spentUs < m_shortestUs || slices % (1 + slices / 16) != 0) {
        return false;
    }
    // Only the spread decides, never the sign, so stopping favours neither side.
    const double spread = robustDeviation(
        neighbourLogRatios(firstUs, secondUs.empty() ? firstUs.subspan(2) : secondUs));
    return spread / std::sqrt(static_cast<double>(slices)) <= m_wantedError;
}

} // namespace opscope
