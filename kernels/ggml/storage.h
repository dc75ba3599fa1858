#pragma once

#include "kernels/ggml/device.h"

namespace opscope::ggml {

/// The ggml buffer behind one tensor of a job that owns its memory.
class Storage {
public:
    /// `shape` is that tensor without memory. `special` is the buffer type of a weight that is to
    /// be rearranged; otherwise the CPU works in the job's own memory, and other devices on a copy.
    Storage(const Device& device, const OpscopeTensor& host, const Tensor* shape,
            BufferType* special, int copies, bool isOutput);

    /// Weights are the same tensor objects for as long as the job lives.
    Tensor* weight(int copy) const { return m_copies[copy]; }
    /// Gives a new tensor object the memory of the first copy.
    void place(Tensor* tensor) const { placeAt(tensor, m_guardBytes); }
    void readBack() const;

private:
    void placeAt(Tensor* tensor, size_t offset) const;
    void upload(bool isSpecial) const;
    std::byte* hostBytes() const { return static_cast<std::byte*>(m_host.data); }

    const Library& m_library;
    const OpscopeTensor& m_host;
    OwnedContext m_context;
    OwnedBuffer m_buffer{nullptr, nullptr};
    size_t m_guardBytes = 0;
    size_t m_stride = 0;
    bool m_isMirror = false;
    std::vector<Tensor*> m_copies;
    std::vector<std::pair<Tensor*, std::byte*>> m_guards;
};

} // namespace opscope::ggml
