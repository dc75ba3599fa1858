#include "collector/sampling/agent/shared.h"
#include "collector/sampling/agent_link.h"
#include "collector/sampling/sampler.h"

#include <cstring>

namespace opscope {
namespace {

using agent::TimerLog;

template <class Log, class Visit>
void forEachRecord(const Log& log, Visit visit) {
    for (const auto& slot : std::span(log.slots, log.size())) {
        if (slot.isWhole) {
            visit(slot.record);
        }
    }
}

class TimerSampler : public Sampler {
public:
    explicit TimerSampler(int64_t periodNs) { m_log.periodNs = periodNs; }

    std::vector<std::string> addedTo(std::vector<std::string> settings) const override {
        return m_link.addedTo(std::move(settings));
    }

    SampleLog finish() override {
        SampleLog recording{.lost = m_log.ticks.wanted - m_log.ticks.size()};
        forEachRecord(m_log.ticks, [&](const TimerLog::Tick& tick) {
            recording.samples.push_back(
                {tick.timeNs, tick.cpuNs, tick.address, tick.process, tick.thread});
        });
        forEachRecord(m_log.loads, [&](const TimerLog::Load& load) {
            const std::string path(load.path, strnlen(load.path, sizeof load.path));
            recording.mappings.push_back(
                {load.timeNs, load.process, load.start, load.bytes, load.offset, path});
            if (load.isProgram) {
                recording.programs.push_back(path.substr(path.rfind('/') + 1));
            }
        });
        forEachRecord(m_log.forks, [&](const TimerLog::Fork& fork) {
            recording.forks.push_back({fork.timeNs, fork.child, fork.parent});
        });
        return recording;
    }

private:
    AgentLink m_link{TimerLog::variable, sizeof(TimerLog)};
    TimerLog& m_log = *reinterpret_cast<TimerLog*>(m_link.memory());
};

} // namespace

std::unique_ptr<Sampler> sampleTimers(int64_t periodNs) {
    return std::make_unique<TimerSampler>(periodNs);
}

} // namespace opscope
