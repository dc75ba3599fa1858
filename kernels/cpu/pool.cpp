#include "kernels/cpu/pool.h"

#include <algorithm>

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
        m_slots[i + 1].work = {};
        m_slots[i + 1].isBusy = 1;
        m_slots[i + 1].isBusy.notify_all();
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

void Pool::run(int64_t count, int64_t grain, const void* body, Call call) {
    const auto used = static_cast<int>(std::min<int64_t>(threads(), count / grain));
    const bool helps = count >= used * grain * kGrainsWorthHelping;
    const Work work{call, body, helps ? std::max(grain, count / used / kStepsPerThread) : 0, used};
    for (int thread = 0; thread < used; ++thread) {
        m_slots[thread].work = work;
        m_slots[thread].next.store(count * thread / used, std::memory_order_relaxed);
        m_slots[thread].end = count * (thread + 1) / used;
    }
    for (int thread = 1; thread < used; ++thread) {
        m_slots[thread].isBusy.store(1, std::memory_order_release);
    }
    // One fence for all the stores, before notify_all looks for sleepers.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (int thread = 1; thread < used; ++thread) {
        m_slots[thread].isBusy.notify_all();
    }
    takePart(0);
    for (int thread = 1; thread < used; ++thread) {
        await(m_slots[thread].isBusy, 0);
    }
}

void Pool::takePart(int thread) {
    const Work work = m_slots[thread].work;
    if (work.step == 0) {
        work.call(work.body, thread, m_slots[thread].next, m_slots[thread].end);
        return;
    }
    for (int turn = 0; turn < work.threads; ++turn) {
        Slot& slot = m_slots[(thread + turn) % work.threads];
        while (slot.next.load(std::memory_order_relaxed) < slot.end) {
            const int64_t begin = slot.next.fetch_add(work.step, std::memory_order_relaxed);
            if (begin < slot.end) {
                work.call(work.body, thread, begin, std::min(begin + work.step, slot.end));
            }
        }
    }
}

void Pool::serve(int thread) {
    Slot& slot = m_slots[thread];
    for (await(slot.isBusy, 1); slot.work.call != nullptr; await(slot.isBusy, 1)) {
        takePart(thread);
        slot.isBusy = 0;
        slot.isBusy.notify_all();
    }
}

} // namespace opscope::cpu
