#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace opscope::cpu {

/// Uninitialised memory in equal parts, one for each thread, say. Parts share no cache line.
class Buffer {
public:
    Buffer() = default;
    Buffer(size_t partBytes, int64_t parts);

    template <class T = std::byte>
    T* part(int64_t index) const {
        return reinterpret_cast<T*>(m_memory.get() + index * m_partBytes);
    }
    explicit operator bool() const { return m_memory != nullptr; }

private:
    struct Free {
        void operator()(std::byte* memory) const { std::free(memory); }
    };

    size_t m_partBytes = 0;
    std::unique_ptr<std::byte, Free> m_memory;
};

} // namespace opscope::cpu
