#include "collector/worker/child/pinning.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <sched.h>
#include <string>
#include <unistd.h>

namespace opscope {
namespace {

void confine(pid_t thread, std::span<const int> cpus) {
    if (cpus.empty()) {
        return;
    }
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int cpu : cpus) {
        CPU_SET(cpu, &set);
    }
    sched_setaffinity(thread, sizeof set, &set);
}

/// The nanoseconds that each thread but this one has run.
std::map<pid_t, long> otherThreadsRunTimes() {
    std::map<pid_t, long> times;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        const pid_t thread = std::stoi(task.path().filename());
        // The kernel's name for that thread's CPU clock, as pthread_getcpuclockid builds it.
        const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6);
        timespec time{};
        if (thread != getpid() && clock_gettime(clock, &time) == 0) {
            times[thread] = time.tv_sec * 1'000'000'000 + time.tv_nsec;
        }
    }
    return times;
}

} // namespace

Pinning::Pinning(std::vector<int> cpus, int threads) : m_cpus(std::move(cpus)), m_threads(threads) {
    release();
}

std::span<const int> Pinning::timedCpus() const {
    return std::span(m_cpus).first(std::min(m_threads, m_cpus.size()));
}

void Pinning::release() { confine(0, m_cpus); }

void Pinning::watch() {
    // Left free, this thread could land beside a pinned helper that spins.
    confine(0, m_hasPinned ? timedCpus().first(1) : timedCpus());
    m_runTimes = otherThreadsRunTimes();
}

void Pinning::pinBusyThreads() {
    std::vector<std::pair<long, pid_t>> helpers;
    for (const auto& [thread, time] : otherThreadsRunTimes()) {
        helpers.emplace_back(time - m_runTimes[thread], thread);
    }
    // Threads that a plugin starts anew for each run inherit our mask, so it must stay wide.
    if (helpers.size() + 1 < m_threads || m_cpus.size() < m_threads) {
        return;
    }
    std::ranges::sort(helpers, std::greater());
    helpers.resize(m_threads - 1);
    // In order of creation, so that a thread keeps its CPU from case to case.
    std::ranges::sort(helpers, {}, &std::pair<long, pid_t>::second);
    m_hasPinned = true;
    confine(0, timedCpus().first(1));
    for (size_t i = 0; i < helpers.size(); ++i) {
        confine(helpers[i].second, timedCpus().subspan(i + 1, 1));
    }
}

} // namespace opscope
