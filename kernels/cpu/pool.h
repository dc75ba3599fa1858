#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace opscope::cpu {

/// Threads that last as long as the device. The caller is thread 0.
class Pool {
public:
    explicit Pool(int threads);
    ~Pool();
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    int threads() const { return static_cast<int>(m_slots.size()); }

    /// Calls `body(thread, begin, end)` on ranges that cover [0, count), and waits for them all. A
    /// thread is only woken for `grain` items or more. It starts on the same part on every call,
    /// which is then still in its cache, and helps the others when that is done.
    template <class Body>
    void share(int64_t count, int64_t grain, const Body& body) {
        if (count < 2 * grain || threads() == 1) {
            body(0, 0, count);
            return;
        }
        run(count, grain, &body, [](const void* erased, int thread, int64_t begin, int64_t end) {
            (*static_cast<const Body*>(erased))(thread, begin, end);
        });
    }

private:
    using Call = void (*)(const void* body, int thread, int64_t begin, int64_t end);

    struct Work {
        Call call = nullptr; ///< Null tells the thread to end.
        const void* body = nullptr;
        int64_t step = 0; ///< How many items to take at a time; 0 for all, with no helping.
        int threads = 0;
    };

    /// All that a thread needs to start arrives in one cache line.
    struct alignas(128) Slot {
        std::atomic<uint32_t> isBusy = 0;
        Work work;
        std::atomic<int64_t> next = 0;
        int64_t end = 0;
    };

    void run(int64_t count, int64_t grain, const void* body, Call call);
    void takePart(int thread);
    void serve(int thread);
    void await(const std::atomic<uint32_t>& flag, uint32_t wanted) const;
    void stop();

    std::vector<Slot> m_slots;
    int m_spins;
    std::vector<std::thread> m_threads;
};

} // namespace opscope::cpu
