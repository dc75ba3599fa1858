#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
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
        static_assert(sizeof(Body) <= sizeof(Order::body) && std::is_trivially_copyable_v<Body>);
        run(count, grain, std::as_bytes(std::span(&body, 1)),
            [](const void* erased, int thread, int64_t begin, int64_t end) {
                (*static_cast<const Body*>(erased))(thread, begin, end);
            });
    }

private:
    using Call = void (*)(const void* body, int thread, int64_t begin, int64_t end);

    /// With a small body that captures by value, all that a thread needs arrives in one cache line.
    struct alignas(128) Order {
        std::atomic<uint32_t> isOpen = 0;
        int helpers = 0;     ///< The threads that share out their ranges; 0 if none do.
        Call call = nullptr; ///< Null tells the thread to end.
        int64_t begin = 0;
        int64_t end = 0;
        std::array<uint64_t, 12> body{};
    };

    /// How long a line takes between two cores depends on its physical address. With a single one,
    /// short ops would be several percent faster in one process than in the next.
    static constexpr size_t kOrdersInTurn = 32;

    struct Slot {
        std::array<Order, kOrdersInTurn> orders;
        alignas(128) std::atomic<int64_t> next = 0; ///< What is left of the thread's range ...
        int64_t end = 0;
        int64_t step = 0;             ///< ... and how much of it is taken at a time.
        alignas(128) size_t turn = 0; ///< The caller's own count of the orders.
    };

    Order& currentOrder(int thread) { return m_slots[thread].orders[m_slots[thread].turn]; }
    void run(int64_t count, int64_t grain, std::span<const std::byte> body, Call call);
    void takePart(const Order& order, int thread);
    void serve(int thread);
    void await(const std::atomic<uint32_t>& flag, uint32_t wanted) const;
    void stop();

    std::vector<Slot> m_slots;
    int m_spins;
    std::vector<std::thread> m_threads;
};

} // namespace opscope::cpu
