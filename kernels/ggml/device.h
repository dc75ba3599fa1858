#pragma once

#include "kernels/ggml/library.h"

#include <vector>

namespace opscope::ggml {

/// One device of a build, with only the libraries that it needs loaded.
class Device {
public:
    /// With an empty backend name, describes every device and opens none.
    Device(const OpscopeHost& host, const OpscopeOpen& request);

    const Library& library() const { return *m_library; }
    const OpscopeHost& host() const { return m_host; }
    bool isCpu() const { return m_isCpu; }
    uint64_t cacheBytes() const { return m_cacheBytes; }

    BufferType* bufferType() const;
    /// The special layouts that llama.cpp would try for a weight, in its order.
    const std::vector<BufferType*>& weightBufferTypes() const { return m_weightBufferTypes; }
    bool supports(const Tensor* node) const;
    /// Returns once the device is idle.
    void compute(Graph* graph) const;
    /// Describes the kernels of a graph that holds that many evaluations, where that can be told.
    void inspect(Graph* graph, int repetitions) const;

private:
    void open(Registry* registry, DeviceHandle* handle, int threads);

    const OpscopeHost& m_host;
    std::unique_ptr<Library> m_library;
    DeviceHandle* m_handle = nullptr;
    Backend* m_backend = nullptr;
    int (*m_compute)(Backend*, Graph*) = nullptr;
    std::vector<BufferType*> m_weightBufferTypes;
    bool m_isCpu = false;
    bool m_isCuda = false;
    uint64_t m_cacheBytes = 0;
};

} // namespace opscope::ggml
