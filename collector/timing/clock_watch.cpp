#include "collector/timing/clock_watch.h"

#include <cstdlib>
#include <utility>

namespace opscope {
namespace {

/// Enough for the clocks of an idle device to come up.
constexpr int freeRejections = 8;

} // namespace

void ClockWatch::add(const Gpu* gpu, Result& result) {
    if (const auto state = gpu != nullptr ? gpu->state() : std::nullopt) {
        m_watched.push_back({gpu, &result, *state});
    }
}

void ClockWatch::look() {
    const Watched* previous = nullptr;
    for (Watched& watched : m_watched) {
        const bool isKnown = previous != nullptr && previous->gpu == watched.gpu;
        const GpuState now = isKnown ? previous->last : watched.gpu->state().value_or(watched.last);
        m_hasChanged |=
            now.coreMhz != watched.last.coreMhz || now.memoryMhz != watched.last.memoryMhz;
        watched.last = now;
        if (now.isPowerLimited || now.isTooHot) {
            watched.result->facts["throttled by"] = now.isTooHot ? "temperature" : "power limit";
        }
        previous = &watched;
    }
}

bool ClockWatch::rejectsTurn() {
    const bool rejects =
        std::exchange(m_hasChanged, false) && m_rejected < freeRejections + m_kept / 2;
    ++(rejects ? m_rejected : m_kept);
    return rejects;
}

void ClockWatch::describe() const {
    for (const Watched& watched : m_watched) {
        Facts& facts = watched.result->facts;
        facts["core clock (MHz)"] = std::to_string(watched.last.coreMhz);
        facts["memory clock (MHz)"] = std::to_string(watched.last.memoryMhz);
        if (m_rejected > 0) {
            std::string& dropped = facts["slices dropped for a change of clock"];
            dropped = std::to_string(std::strtol(dropped.c_str(), nullptr, 10) + m_rejected);
        }
    }
}

} // namespace opscope
