#pragma once

// One change, as it turned out on each device that measured it.

#include "db/store/store.h"

namespace opscope {

struct DeviceColumn {
    std::string host; ///< After the partition that it was submitted to, if it was.
    std::string hardware;
    std::string backend;
    std::optional<int> threads;
    int64_t comparison = 0; ///< The latest that it draws on.
    std::map<Verdict, size_t> counts;
    std::optional<double> meanRatio; ///< Geometric.
    std::string prediction;          ///< Of a model's speed, where there is one.
};

struct CaseAcrossDevices {
    std::string caseText;
    std::vector<std::optional<CaseVerdict>> verdicts; ///< One for each device.
};

struct Machines {
    std::string before; ///< The names of the sides.
    std::string after;
    std::vector<DeviceColumn> devices;
    std::vector<CaseAcrossDevices> cases; ///< Failures, then the largest slowdown on any device.
};

/// The ids of the stored comparisons that are of the same change as that between these runs, oldest
/// first. That is: of the same builds or the same commits, with the same difference in environment
/// and backend. Shards that have been joined are left out.
std::vector<int64_t> comparisonsOfChange(const Store& store, const RunHeader& before,
                                         const RunHeader& after);

using CaseFilter = std::function<bool(const Result&, Verdict)>;

/// Where two of them measured a case on one device, the later one counts.
Machines readMachines(const Store& store, std::span<const int64_t> comparisons,
                      const CaseFilter& isWanted = {});

} // namespace opscope
