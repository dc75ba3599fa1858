#include "collector/timing/diagnosis.h"

#include "collector/machine/advice.h"
#include "collector/machine/system.h"
#include "collector/timing/station.h"

#include <thread>

namespace opscope {

Diagnosis diagnose(const Side& side) {
    const ActivityMeter activity;
    const auto longEnoughToTell = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
    const Topology topology;
    const auto cpus = topology.cpusInOrder();
    auto devices = probe(side, "");

    Diagnosis diagnosis{machineFacts(topology), systemConditions(cpus.front()),
                        identify(side.source, devices.mapped)};
    diagnosis.build.facts.merge(devices.facts);
    diagnosis.conditions["cpus"] = cpuListText(cpus);
    diagnosis.conditions["default threads"] = std::to_string(defaultThreads({}, topology));
    std::this_thread::sleep_until(longEnoughToTell);
    for (const auto& advice : {buildAdvice(diagnosis.machine, diagnosis.build.facts),
                               activityAdvice(activity.stolen(), activity.usedByOthers()),
                               settingsAdvice(diagnosis.machine, diagnosis.conditions)}) {
        diagnosis.advice.insert(diagnosis.advice.end(), advice.begin(), advice.end());
    }
    return diagnosis;
}

} // namespace opscope
