#pragma once

#include "kernels/ggml/storage.h"

#include <optional>
#include <span>

namespace opscope::ggml {

/// A job whose tensors have memory on the device.
class PreparedJob {
public:
    PreparedJob(const Device& device, const OpscopeJob& job);

    /// Builds the one ggml graph that holds all the repetitions.
    void stage(int firstCopy, int repetitions);
    void run() const { m_device.compute(m_graph); }
    void inspect() const { m_device.inspect(m_graph, m_staged.second); }
    /// Whether some weight is repacked, which binds its ops to this device.
    bool hasSpecialWeights() const { return m_hasSpecialWeights; }
    void readBack() const { m_storage[outputOwner()]->readBack(); }

private:
    size_t outputOwner() const;
    std::vector<Tensor*> buildWithoutMemory(Context* context) const;
    BufferType* specialBufferType(size_t index, std::span<Tensor* const> built) const;

    const Device& m_device;
    const OpscopeJob& m_job;
    std::vector<std::optional<Storage>> m_storage;
    OwnedContext m_graphContext{nullptr, nullptr};
    Graph* m_graph = nullptr;
    std::pair<int, int> m_staged;
    bool m_hasSpecialWeights = false;
};

} // namespace opscope::ggml
