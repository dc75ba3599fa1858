#pragma once

// Finds out what each side's devices are, before anything is measured.

#include "collector/builds/identity.h"
#include "collector/machine/topology.h"
#include "collector/timing/plan.h"
#include "collector/worker/worker.h"

namespace opscope {

struct Device {
    std::string backend;
    bool isCpu = false;
    uint64_t cacheBytes = 0;
    Facts facts;
    MappedBuild mapped;
};

/// One backend and thread count. Each round starts fresh workers for it.
struct Station {
    std::vector<Device> devices; ///< One per side.
    std::optional<int> threads;  ///< Empty if no side is on the CPU.
    std::vector<int> cpus;
    uint64_t cpuCacheBytes = 0;

    OpenRequest openRequest(const Side& side, size_t index) const;
};

/// An empty backend gives the facts of every device. Throws InputError for a bad build, and
/// MeasureError for a missing device.
Device probe(const Side& side, const std::string& backend);

/// Throws the same for a worker's answer to an open request.
void requireOpened(const Side& side, const Answer& answer);

/// One per fast core, or per CPU that the plan names, within the control group's quota.
int defaultThreads(const Plan& plan, const Topology& topology);

std::vector<Station> stationsOf(const Plan& plan, const Topology& topology);

/// Starting a GPU runtime, or a library on a network drive, can take this long.
constexpr double openTimeoutSeconds = 120;

} // namespace opscope
