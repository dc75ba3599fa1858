// The events are opened on the calling thread and stay off there. Each child inherits them, and
// they come on when it calls exec.

#include "collector/sampling/perf_ring.h"
#include "collector/sampling/sampler.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <poll.h>
#include <sys/eventfd.h>
#include <thread>

namespace opscope {
namespace {

/// Begins a sample, and ends every other record.
struct Origin {
    pid_t process;
    pid_t thread;
    int64_t timeNs;
};

struct Switch {
    Origin origin;
    bool isOut = false;
};

using Body = std::span<const std::byte>;

template <class Value>
Value read(Body body) {
    Value value{};
    std::memcpy(&value, body.data(), std::min(sizeof value, body.size()));
    return value;
}

std::string textOf(Body body) {
    const auto* text = reinterpret_cast<const char*>(body.data());
    return {text, strnlen(text, body.size())};
}

perf_event_attr attributesFor(int64_t periodNs, bool seesKernel) {
    perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE,
                               .size = sizeof(perf_event_attr),
                               .config = PERF_COUNT_SW_CPU_CLOCK};
    attributes.sample_period = periodNs;
    // A chain of one frame is the portable way to get the user's address of a kernel sample.
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
    attributes.sample_max_stack = 1;
    attributes.exclude_callchain_kernel = 1;
    attributes.disabled = attributes.inherit = attributes.enable_on_exec = 1;
    attributes.mmap = attributes.comm = attributes.task = attributes.sample_id_all = 1;
    attributes.exclude_hv = 1;
    attributes.exclude_kernel = attributes.context_switch = seesKernel ? 0 : 1;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    attributes.watermark = 1;
    attributes.wakeup_watermark = PerfRing::dataBytes / 4;
    return attributes;
}

class PerfSampler : public Sampler {
public:
    explicit PerfSampler(int64_t periodNs) : m_periodNs(periodNs) {
        try {
            open(true);
        } catch (const std::system_error&) {
            open(false);
        }
        m_reader = std::thread([this] { readUntilStopped(); });
    }

    ~PerfSampler() override { stop(); }

    SampleLog finish() override {
        stop();
        addHiddenKernelTime();
        return std::move(m_recording);
    }

private:
    void open(bool seesKernel) {
        m_rings.clear();
        for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
            m_rings.emplace_back(attributesFor(m_periodNs, seesKernel), cpu);
        }
    }

    void stop() {
        if (m_reader.joinable()) {
            eventfd_write(m_stop.get(), 1);
            m_reader.join();
        }
    }

    void readUntilStopped() {
        std::vector<pollfd> watched{{m_stop.get(), POLLIN}};
        for (const PerfRing& ring : m_rings) {
            watched.push_back({ring.descriptor(), POLLIN});
        }
        while (watched.front().revents == 0) {
            poll(watched.data(), watched.size(), -1);
            for (PerfRing& ring : m_rings) {
                ring.drain([this](const auto& header, Body body) { take(header, body); });
            }
        }
    }

    void take(const perf_event_header& header, Body body) {
        const auto origin =
            read<Origin>(header.type == PERF_RECORD_SAMPLE ? body : body.last(sizeof(Origin)));
        if (header.type == PERF_RECORD_SAMPLE) {
            m_recording.samples.push_back(
                {origin.timeNs, m_periodNs, read<uint64_t>(body.last(sizeof(uint64_t))),
                 origin.process, origin.thread,
                 (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL});
        } else if (header.type == PERF_RECORD_MMAP) {
            const auto [ids, start, bytes, offset] = read<std::array<uint64_t, 4>>(body);
            m_recording.mappings.push_back({origin.timeNs, origin.process, start, bytes, offset,
                                            textOf(body.subspan(4 * sizeof(uint64_t)))});
        } else if (header.type == PERF_RECORD_FORK) {
            if (const auto [child, parent] = read<std::array<pid_t, 2>>(body); child != parent) {
                m_recording.forks.push_back({origin.timeNs, child, parent});
            }
        } else if (header.type == PERF_RECORD_COMM &&
                   (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
            m_recording.programs.push_back(textOf(body.subspan(2 * sizeof(pid_t))));
        } else if (header.type == PERF_RECORD_SWITCH) {
            m_switches.push_back({origin, (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0});
        } else if (header.type == PERF_RECORD_LOST) {
            m_recording.lost += read<std::array<uint64_t, 2>>(body).back();
        }
    }

    /// An ordinary user gets no samples of the kernel. They are what is missing from the time that
    /// a thread was on a CPU, which would otherwise look like sleep.
    void addHiddenKernelTime() {
        struct Clock {
            int64_t runningSince = 0; ///< 0 while it is off its CPU.
            int64_t unsampledNs = 0;
        };
        if (m_switches.empty()) {
            return;
        }
        auto& samples = m_recording.samples;
        std::ranges::sort(samples, {}, &Sample::timeNs);
        std::ranges::sort(m_switches, {}, [](const Switch& each) { return each.origin.timeNs; });
        std::map<pid_t, Clock> clocks;
        const auto advance = [&](pid_t thread, int64_t timeNs, bool runsOn) -> Clock& {
            Clock& clock = clocks[thread];
            clock.unsampledNs += clock.runningSince == 0 ? 0 : timeNs - clock.runningSince;
            clock.runningSince = runsOn ? timeNs : 0;
            return clock;
        };
        auto next = m_switches.begin();
        for (size_t i = 0, seen = samples.size(); i < seen; ++i) {
            Sample hidden = samples[i];
            for (; next != m_switches.end() && next->origin.timeNs <= hidden.timeNs; ++next) {
                advance(next->origin.thread, next->origin.timeNs, !next->isOut);
            }
            Clock& clock = advance(hidden.thread, hidden.timeNs, true);
            hidden.inKernel = true;
            for (clock.unsampledNs -= m_periodNs; clock.unsampledNs >= m_periodNs;
                 clock.unsampledNs -= m_periodNs) {
                hidden.timeNs -= m_periodNs;
                samples.push_back(hidden);
            }
        }
    }

    int64_t m_periodNs;
    Descriptor m_stop{checked(eventfd(0, EFD_CLOEXEC), "eventfd")};
    std::deque<PerfRing> m_rings;
    SampleLog m_recording;
    std::vector<Switch> m_switches;
    std::thread m_reader;
};

} // namespace

std::unique_ptr<Sampler> samplePerfEvents(int64_t periodNs) {
    return std::make_unique<PerfSampler>(periodNs);
}

} // namespace opscope
