#pragma once

#include "collector/worker/descriptor.h"

#include <span>

namespace opscope {

/// Memory without a name, which therefore ends with the last process that has it. Pages cost
/// nothing until they are touched.
class SharedMemory {
public:
    explicit SharedMemory(size_t bytes);
    /// Maps what another process made, and takes over the descriptor.
    SharedMemory(int descriptor, bool writable);
    ~SharedMemory();

    int descriptor() const { return m_descriptor.get(); }
    std::span<std::byte> bytes() const { return m_bytes; }

private:
    void map(bool writable);

    Descriptor m_descriptor;
    std::span<std::byte> m_bytes;
};

} // namespace opscope
