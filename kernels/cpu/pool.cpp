#include "kernels/cpu/pool.h"

#include <algorithm>
#include <cstring>

namespace opscope::cpu {
namespace {

/// About a millisecond: far longer than the gap between two ops, far shorter than between cases.
constexpr int kSpins = 30000;
/// Helping costs a few cache misses, which only work of this many grains a thread repays.
constexpr int64_t kGrainsWorthHelping = 8;
constexpr int64_t kStepsPerThread = 16;

} // namespace

Pool::Pool(int threads)
    : m_slots(threads),
      m_spins(static_cast<unsigned>(threads) <= std::thread::hardware_concurrency() ? kSpins : 0) {
    try {
        for (int thread = 1; thread < threads; ++thread) {
            m_threads.emplace_back(&Pool::serve, this, thread);
        }
    } catch (...) {
        stop();
        throw;
    }
}

Pool::~Pool() { stop(); }

void Pool::stop() {
    for (size_t i = 0; i < m_threads.size(); ++i) {
        Order& order = currentOrder(static_cast<int>(i) + 1);
        order.call = nullptr;
        order.isOpen = 1;
        order.isOpen.notify_all();
        m_threads[i].join();
    }
}

void Pool::await(const std::atomic<uint32_t>& flag, uint32_t wanted) const {
    for (int spin = 0; spin < m_spins; ++spin) {
        if (flag.load(std::memory_order_acquire) == wanted) {
            return;
        }
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    flag.wait(1 - wanted);
}

void Pool::run(int64_t count, int64_t grain, std::span<const std::byte> body, Call call) {
    const auto used = static_cast<int>(std::min<int64_t>(threads(), count / grain));
    const bool helps = count >= used * grain * kGrainsWorthHelping;
    for (int thread = 0; thread < used && helps; ++thread) {
        m_slots[thread].next.store(count * thread / used, std::memory_order_relaxed);
        m_slots[thread].end = count * (thread + 1) / used;
        m_slots[thread].step = std::max(grain, count / used / kStepsPerThread);
    }
    for (int thread = used - 1; thread >= 0; --thread) {
        Order& order = currentOrder(thread);
        order.helpers = helps ? used : 0;
        order.call = call;
        order.begin = count * thread / used;
        order.end = count * (thread + 1) / used;
        std::memcpy(order.body.data(), body.data(), body.size());
        order.isOpen.store(1, std::memory_order_release);
    }
    // One fence for all the stores, before notify_all looks for sleepers.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (int thread = 1; thread < used; ++thread) {
        currentOrder(thread).isOpen.notify_all();
    }
    takePart(currentOrder(0), 0);
    for (int thread = 1; thread < used; ++thread) {
        await(currentOrder(thread).isOpen, 0);
        m_slots[thread].turn = (m_slots[thread].turn + 1) % kOrdersInTurn;
    }
}

void Pool::takePart(const Order& order, int thread) {
    if (order.helpers == 0) {
        order.call(order.body.data(), thread, order.begin, order.end);
        return;
    }
    for (int other = 0; other < order.helpers; ++other) {
        Slot& slot = m_slots[(thread + other) % order.helpers];
        while (slot.next.load(std::memory_order_relaxed) < slot.end) {
            const int64_t begin = slot.next.fetch_add(slot.step, std::memory_order_relaxed);
            if (begin < slot.end) {
                order.call(order.body.data(), thread, begin, std::min(begin + slot.step, slot.end));
            }
        }
    }
}

void Pool::serve(int thread) {
    for (size_t turn = 0;; turn = (turn + 1) % kOrdersInTurn) {
        Order& order = m_slots[thread].orders[turn];
        await(order.isOpen, 1);
        if (order.call == nullptr) {
            return;
        }
        takePart(order, thread);
        order.isOpen = 0;
        order.isOpen.notify_all();
    }
}

} // namespace opscope::cpu
