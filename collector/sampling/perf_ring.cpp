#include "collector/sampling/perf_ring.h"

#include <cstring>
#include <sys/mman.h>
#include <sys/syscall.h>

namespace opscope {
namespace {

size_t mappedBytes() { return sysconf(_SC_PAGESIZE) + PerfRing::dataBytes; }

} // namespace

PerfRing::PerfRing(perf_event_attr attributes, int cpu)
    : m_event(static_cast<int>(
          checked(syscall(SYS_perf_event_open, &attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC),
                  "perf_event_open"))) {
    void* memory =
        mmap(nullptr, mappedBytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor(), 0);
    checked(memory == MAP_FAILED ? -1 : 0, "cannot map a ring of perf events");
    m_control = static_cast<perf_event_mmap_page*>(memory);
}

PerfRing::~PerfRing() { munmap(m_control, mappedBytes()); }

void PerfRing::drain(const Visit& visit) {
    const uint64_t head = __atomic_load_n(&m_control->data_head, __ATOMIC_ACQUIRE);
    const auto* data = reinterpret_cast<const std::byte*>(m_control) + m_control->data_offset;
    const size_t start = m_control->data_tail % dataBytes;
    const size_t bytes = head - m_control->data_tail;
    const size_t beforeWrap = std::min(bytes, dataBytes - start);
    m_records.assign(data + start, data + start + beforeWrap);
    m_records.insert(m_records.end(), data, data + (bytes - beforeWrap));
    __atomic_store_n(&m_control->data_tail, head, __ATOMIC_RELEASE);

    perf_event_header header{};
    for (std::span rest(m_records); !rest.empty(); rest = rest.subspan(header.size)) {
        std::memcpy(&header, rest.data(), sizeof header);
        visit(header, rest.first(header.size).subspan(sizeof header));
    }
}

} // namespace opscope
