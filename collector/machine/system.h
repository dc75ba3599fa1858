#pragma once

// What Linux says about this machine and about the limits on this process.

#include "collector/machine/topology.h"

namespace opscope {

Facts machineFacts(const Topology& topology);

/// Settings that change timings: governor, boost, quota, huge pages, and relevant environment.
Facts systemConditions(int cpu);

/// The CPUs' worth of time that the control group allows, if it sets a limit.
std::optional<double> cpuQuota();

/// What can be allocated without swapping or passing the control group's limit.
uint64_t availableMemory();

/// How the CPUs' time was spent from construction on.
class ActivityMeter {
public:
    ActivityMeter();

    /// Shares of all CPUs' time; empty while too little has passed to tell.
    std::optional<double> stolen() const;
    /// Without this process and the children that it has waited for.
    std::optional<double> usedByOthers() const;

private:
    struct Ticks {
        double total = 0;
        double busy = 0;
        double stolen = 0;
        double ours = 0;
    };
    static Ticks read();
    std::optional<double> shareOf(double ticks, const Ticks& now) const;

    Ticks m_start;
};

} // namespace opscope
