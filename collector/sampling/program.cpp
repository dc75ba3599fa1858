#include "collector/sampling/program.h"

#include "collector/worker/clock.h"
#include "collector/worker/interruption.h"
#include "collector/worker/spawning.h"
#include "kernels/cases/error.h"

#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <future>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

namespace opscope {
namespace {

using namespace std::chrono_literals;

/// A child takes its CPUs from the thread that starts it.
class Confinement {
public:
    explicit Confinement(const std::vector<int>& cpus) {
        sched_getaffinity(0, sizeof m_before, &m_before);
        cpu_set_t wanted{};
        for (const int cpu : cpus) {
            CPU_SET(cpu, &wanted);
        }
        sched_setaffinity(0, sizeof wanted, cpus.empty() ? &m_before : &wanted);
    }
    ~Confinement() { sched_setaffinity(0, sizeof m_before, &m_before); }
    Confinement(const Confinement&) = delete;
    Confinement& operator=(const Confinement&) = delete;

private:
    cpu_set_t m_before{};
};

/// In a process group of its own, which is what we wait for and stop.
pid_t start(Launch& launch) {
    // Each run must get the same input, which only a file can give twice.
    std::error_code ignored;
    const bool hasInput = std::filesystem::is_regular_file("/dev/stdin", ignored);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const std::string input = hasInput ? fmt::format("/proc/{}/fd/0", getpid()) : "/dev/null";
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
    if (launch.isSilent) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    auto settings = environmentWith(launch.environment);
    const Confinement confinement(launch.cpus);
    pid_t process = 0;
    const int error = posix_spawnp(&process, launch.command.front().c_str(), &actions, &attributes,
                                   pointersTo(launch.command).data(), pointersTo(settings).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw InputError(fmt::format("cannot run {}: {}", launch.command.front(), strerror(error)));
    }
    return process;
}

Ending reapGroup(pid_t leader, int64_t startNs) {
    Ending ending{{startNs, startNs}};
    int status = 0;
    rusage usage{};
    // A wait for a group is never woken by a member that has left it, as a daemon does. So only
    // the leader is waited for, and the rest are polled.
    for (pid_t wanted = leader;; wanted = -leader) {
        const pid_t ended =
            TEMP_FAILURE_RETRY(wait4(wanted, &status, wanted < 0 ? WNOHANG : 0, &usage));
        if (ended < 0) {
            break;
        }
        if (ended == 0) {
            std::this_thread::sleep_for(2ms);
            continue;
        }
        ending.life.endNs = nowNs();
        for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
            ending.cpuSeconds += static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec) / 1e6;
        }
        if (ended == leader && WIFSIGNALED(status)) {
            ending.failure = fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
        } else if (ended == leader && WEXITSTATUS(status) != 0) {
            ending.failure = fmt::format("exited with status {}", WEXITSTATUS(status));
        }
    }
    return ending;
}

} // namespace

Ending superviseProgram(Launch launch) {
    // Children that outlive their parent then become ours.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int64_t startNs = nowNs();
    const pid_t leader = start(launch);
    auto reaped = std::async(std::launch::async, reapGroup, leader, startNs);
    bool wasInterrupted = false;
    try {
        while (static_cast<double>(nowNs() - startNs) / 1e9 < launch.limitSeconds) {
            if (reaped.wait_for(50ms) == std::future_status::ready) {
                return reaped.get();
            }
            throwIfInterrupted();
        }
    } catch (const Interrupted&) {
        wasInterrupted = true;
    }
    const int64_t stopNs = nowNs();
    kill(-leader, SIGTERM);
    if (reaped.wait_for(1s) != std::future_status::ready) {
        kill(-leader, SIGKILL);
    }
    return {{startNs, stopNs},
            reaped.get().cpuSeconds,
            wasInterrupted ? "was interrupted" : "reached the time limit and was stopped",
            wasInterrupted};
}

} // namespace opscope
