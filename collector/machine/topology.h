#pragma once

#include "db/store/records.h"

#include <memory>
#include <span>

struct hwloc_topology;

namespace opscope {

/// The processors that this process may use.
class Topology {
public:
    /// `synthetic` is an hwloc description such as "pack:2 l3:1 core:4 pu:2"; empty for this
    /// machine.
    explicit Topology(const std::string& synthetic = {});

    /// In the order that threads take them: one per core, fast cores first and neighbours together,
    /// and only then the cores' other hardware threads.
    std::vector<int> cpusInOrder() const;
    /// How many cores of the fastest kind there are.
    int fastCores() const;
    /// The total size of the last-level caches that serve these CPUs; 0 if unknown.
    uint64_t cacheBytes(std::span<const int> cpus) const;
    /// Reads a list such as "0-3,8". Throws InputError if it names a CPU that may not be used.
    std::vector<int> parseCpus(const std::string& list) const;

    /// Sets where this process and its children put new memory: `default`, `local` (the nodes of
    /// `cpus`) or `interleave`.
    void placeMemory(const std::string& mode, std::span<const int> cpus) const;

    /// How many of `cpus`, in their order, come before each change of hardware: a second NUMA node,
    /// slower cores, and SMT siblings. The names begin with "threads before".
    Facts boundaries(std::span<const int> cpus) const;

    Facts facts() const;

private:
    int kindOf(int cpu) const;

    std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> m_topology;
};

/// The form that parseCpus reads.
std::string cpuListText(std::span<const int> cpus);

} // namespace opscope
