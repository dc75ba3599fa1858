#include "collector/worker/shared_memory.h"

#include <sys/mman.h>

namespace opscope {

SharedMemory::SharedMemory(size_t bytes)
    : m_descriptor(checked(memfd_create("opscope", MFD_CLOEXEC), "cannot share memory")) {
    // The spare page keeps an empty region mappable, and a vector load past the end harmless.
    checked(ftruncate(descriptor(), static_cast<off_t>(bytes) + sysconf(_SC_PAGESIZE)),
            "cannot share memory");
    map(true);
}

SharedMemory::SharedMemory(int descriptor, bool writable) : m_descriptor(descriptor) {
    map(writable);
}

SharedMemory::~SharedMemory() { munmap(m_bytes.data(), m_bytes.size()); }

void SharedMemory::map(bool writable) {
    const auto size = static_cast<size_t>(checked(lseek(descriptor(), 0, SEEK_END), "lseek"));
    void* start =
        mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor(), 0);
    checked(start == MAP_FAILED ? -1 : 0, "cannot map shared memory");
    m_bytes = {static_cast<std::byte*>(start), size};
}

} // namespace opscope
