#pragma once

#include "kernels/cases/graph.h"
#include "kernels/plugin/opscope_plugin.h"

#include <map>
#include <memory>

namespace opscope::test {

/// A graph's memory, with seeded inputs and poisoned results, described as a job.
class HostJob {
public:
    /// Weights have `copies` different copies.
    HostJob(Graph graph, int copies, bool modelWeights);
    HostJob(const HostJob&) = delete;
    HostJob& operator=(const HostJob&) = delete;

    const Graph& graph() const { return m_graph; }
    const OpscopeJob& job() const { return m_job; }
    /// Where each tensor is, for one copy of the weights.
    std::vector<const std::byte*> data(int copy) const;
    bool hasIntactGuards() const;

private:
    Graph m_graph;
    std::vector<std::shared_ptr<std::byte>> m_memory;
    std::vector<std::vector<OpscopeParam>> m_params;
    std::vector<OpscopeTensor> m_tensors;
    std::vector<const std::byte*> m_guards;
    OpscopeJob m_job{};
};

/// The built-in CPU plugin, opened in this process.
struct CpuDevice {
    CpuDevice(const std::string& instructionSet, int threads, const char* backend = "cpu");

    /// What the plugin last explained, and what it has described.
    static inline std::string reason;
    static inline std::map<std::string, std::string> facts;

    const OpscopePlugin* plugin;
    OpscopeDevice device{};
    OpscopeStatus status;
};

} // namespace opscope::test
