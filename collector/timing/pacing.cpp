#include "collector/timing/pacing.h"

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

const double cpuSliceUs = knob("K_SLICE", 300);
const double deviceSliceUs = knob("K_DSLICE", 1000);
const double longSliceUs = 20'000;
const double visitUs = knob("K_VISIT", 30'000);
const double fewestSlices = knob("K_MIN", 6);
const double mostSlices = knob("K_MAX", 32);
const double leadInBelowUs = knob("K_LEAD", 1000);
constexpr double mostRepetitions = 1024;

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

Pacing pacingFor(std::span<const double> evaluationUs, int repetitions, bool isCold) {
    const double slowest = std::ranges::max(evaluationUs);
    const double turnUs = repetitions * std::reduce(evaluationUs.begin(), evaluationUs.end());
    const bool isLong = repetitions * slowest > longSliceUs;
    const bool needsLeadIn = slowest < (isCold ? leadInBelowUs : knob("K_HOTLEAD", 1000));
    return {.warmUps = isLong ? 1 : 3,
            .leadIn = needsLeadIn ? std::max(1, repetitions / 4) : 0,
            .slices = static_cast<int>(std::clamp(visitUs / turnUs,
                                                  slowest > 10 * longSliceUs ? 1
                                                  : isLong                   ? 3
                                                                             : fewestSlices,
                                                  mostSlices))};
}

} // namespace opscope
