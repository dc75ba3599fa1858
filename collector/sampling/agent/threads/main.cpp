// The threads agent: gives each thread of a profiled program its timer, or its row of counters.

#include "collector/sampling/agent/shared.h"
#include "collector/worker/clock.h"

#include <cerrno>
#include <csignal>
#include <dlfcn.h>
#include <pthread.h>

namespace opscope::agent {
namespace {

TimerLog* timerLog = nullptr;
CounterBoard* board = nullptr;
pthread_key_t timerKey;
pid_t process = 0;
decltype(&pthread_create) createThread = nullptr;

struct ThreadState {
    timer_t timer;
    int64_t cpuNs;
    pid_t id;
};
// Of the kind that a signal handler can reach without allocating.
[[gnu::tls_model("initial-exec")]] thread_local ThreadState self;

/// One that programs are unlikely to use, which SIGPROF is not.
int tickSignal() { return SIGRTMAX - 3; }

void onTick(int, siginfo_t*, void* context) {
    const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
    const auto address = static_cast<uint64_t>(registers.gregs[REG_RIP]);
#else
    const uint64_t address = registers.pc;
#endif
    const int error = errno;
    const int64_t cpuNs = nowNs(CLOCK_THREAD_CPUTIME_ID);
    timerLog->ticks.add({nowNs(), cpuNs - self.cpuNs, address, process, self.id});
    self.cpuNs = cpuNs;
    errno = error;
}

// A timer on the thread's CPU clock never interrupts a sleep, so the program sees no EINTR.
void startTimer() {
    self = {.cpuNs = nowNs(CLOCK_THREAD_CPUTIME_ID), .id = gettid()};
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = tickSignal();
    event._sigev_un._tid = self.id;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &self.timer) != 0) {
        return;
    }
    const timespec period{timerLog->periodNs / 1'000'000'000, timerLog->periodNs % 1'000'000'000};
    const itimerspec schedule{period, period};
    timer_settime(self.timer, 0, &schedule, nullptr);
    pthread_setspecific(timerKey, &self);
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, tickSignal());
    pthread_sigmask(SIG_UNBLOCK, &tick, nullptr);
}

void enterThread() {
    if (timerLog != nullptr) {
        startTimer();
    }
    if (board != nullptr) {
        board->takeRow();
    }
}

void enterChild() {
    const pid_t parent = process;
    process = getpid();
    if (timerLog != nullptr) {
        timerLog->forks.add({nowNs(), process, parent});
    }
    enterThread();
}

/// Another library's constructor may start a thread before ours has run.
[[gnu::constructor]] void enterProcess() {
    if (createThread != nullptr) {
        return;
    }
    createThread = reinterpret_cast<decltype(createThread)>(dlsym(RTLD_NEXT, "pthread_create"));
    process = getpid();
    timerLog = attach<TimerLog>();
    board = attach<CounterBoard>();
    if (timerLog != nullptr) {
        struct sigaction action{};
        action.sa_sigaction = onTick;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
        sigaction(tickSignal(), &action, nullptr);
        pthread_key_create(&timerKey, [](void*) { timer_delete(self.timer); });
    }
    pthread_atfork(nullptr, nullptr, enterChild);
    enterThread();
}

struct Start {
    void* (*routine)(void*);
    void* argument;
};

void* runThread(void* given) {
    const Start start = *static_cast<Start*>(given);
    std::free(given);
    enterThread();
    return start.routine(start.argument);
}

} // namespace
} // namespace opscope::agent

extern "C" [[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                             const pthread_attr_t* attributes,
                                                             void* (*routine)(void*),
                                                             void* argument) noexcept {
    using namespace opscope::agent;
    enterProcess();
    auto* start = static_cast<Start*>(std::malloc(sizeof(Start)));
    if (start == nullptr) {
        return EAGAIN;
    }
    *start = {routine, argument};
    const int error = createThread(thread, attributes, runThread, start);
    if (error != 0) {
        std::free(start);
    }
    return error;
}
