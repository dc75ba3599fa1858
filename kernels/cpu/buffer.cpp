#include "kernels/cpu/buffer.h"

#include "kernels/cpu/kernels.h"

#include <sys/mman.h>

namespace opscope::cpu {

Buffer::Buffer(size_t partBytes, int64_t parts) : m_partBytes(roundUp(partBytes, 128)) {
    constexpr size_t hugePage = 2 << 20;
    const size_t wanted = m_partBytes * parts;
    const size_t alignment = wanted >= hugePage ? hugePage : 128;
    const size_t bytes = roundUp(wanted, alignment);
    m_memory.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, bytes)));
    if (!m_memory) {
        throw std::bad_alloc();
    }
    if (alignment == hugePage) {
        // Huge pages are several times faster to touch for the first time.
        madvise(m_memory.get(), bytes, MADV_HUGEPAGE);
    }
}

} // namespace opscope::cpu
