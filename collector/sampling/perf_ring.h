#pragma once

#include "collector/worker/descriptor.h"

#include <functional>
#include <linux/perf_event.h>
#include <span>
#include <vector>

namespace opscope {

/// An event of the calling thread on one CPU, with the ring that the kernel writes its records to.
class PerfRing {
public:
    static constexpr size_t dataBytes = size_t{256} << 10;

    /// Throws std::system_error.
    PerfRing(perf_event_attr attributes, int cpu);
    ~PerfRing();

    int descriptor() const { return m_event.get(); }
    using Visit = std::function<void(const perf_event_header&, std::span<const std::byte> body)>;
    void drain(const Visit& visit);

private:
    Descriptor m_event;
    perf_event_mmap_page* m_control = nullptr;
    std::vector<std::byte> m_records;
};

} // namespace opscope
