#pragma once

// The memory that the collector shares with its two agents in a profiled program. The loader agent
// (LD_AUDIT) sees each module before it runs, and the threads agent (LD_PRELOAD) each thread.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace opscope::agent {

/// Any process may add to it, also from a signal handler. Its pages cost nothing until used.
template <class Record, size_t Capacity>
struct Log {
    struct Slot {
        Record record;
        std::atomic<bool> isWhole; ///< The writer may have been killed midway.
    };
    std::atomic<uint64_t> wanted;
    Slot slots[Capacity];

    void add(const Record& record) {
        if (const uint64_t index = wanted++; index < Capacity) {
            slots[index].record = record;
            slots[index].isWhole = true;
        }
    }
    size_t size() const { return wanted < Capacity ? wanted.load() : Capacity; }
};

struct TimerLog {
    static constexpr const char* variable = "OPSCOPE_TIMER_LOG";

    struct Tick {
        int64_t timeNs;
        int64_t cpuNs; ///< Since the thread's last tick.
        uint64_t address;
        pid_t process;
        pid_t thread;
    };
    struct Load {
        int64_t timeNs;
        uint64_t start;
        uint64_t bytes;
        uint64_t offset;
        pid_t process;
        bool isProgram;
        char path[1024];
    };
    struct Fork {
        int64_t timeNs;
        pid_t child;
        pid_t parent;
    };

    int64_t periodNs;
    Log<Fork, size_t{1} << 16> forks;
    Log<Load, size_t{1} << 16> loads;
    Log<Tick, size_t{1} << 23> ticks;
};

/// The header of the counting pass's memory. Its ranges are offsets from its own start.
struct CounterBoard {
    static constexpr const char* variable = "OPSCOPE_COUNTERS";
    static constexpr uint64_t rows = 1024;

    struct Range {
        uint64_t offset;
        uint64_t count;
    };
    /// One module's CountingCode.
    struct Patch {
        uint64_t device;
        uint64_t inode;
        uint64_t moduleStart;
        Range code;
        Range references;
        Range entries; ///< Pairs of an address and an offset.
        std::atomic<bool> wasApplied;
    };

    Range patches;
    Range counters; ///< The first row. Each thread takes the next.
    std::atomic<uint64_t> rowsTaken;

    template <class Item>
    Item* at(Range range) {
        return reinterpret_cast<Item*>(reinterpret_cast<std::byte*>(this) + range.offset);
    }

    /// Points the calling thread's GS register at a row of its own.
    bool takeRow() {
#ifdef __x86_64__
        constexpr int setGs = 0x1001;
        return syscall(SYS_arch_prctl, setGs,
                       at<uint64_t>(counters) + rowsTaken++ % rows * counters.count) == 0;
#else
        return false;
#endif
    }
};

/// Null unless the collector asked for that kind of work.
template <class Shared>
Shared* attach() {
    const char* path = std::getenv(Shared::variable);
    const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) {
        return nullptr;
    }
    void* memory =
        mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return memory == MAP_FAILED ? nullptr : static_cast<Shared*>(memory);
}

} // namespace opscope::agent
