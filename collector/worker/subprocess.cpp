#include "collector/worker/subprocess.h"

#include "collector/worker/descriptor.h"
#include "collector/worker/files.h"
#include "collector/worker/interruption.h"
#include "collector/worker/spawning.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>

#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

namespace opscope {
namespace {

using Streams = Invocation::Streams;

/// Holds back SIGCHLD, so that waiting for it misses none.
class ChildSignal {
public:
    ChildSignal() {
        sigemptyset(&m_child);
        sigaddset(&m_child, SIGCHLD);
        sigprocmask(SIG_BLOCK, &m_child, &m_previous);
    }
    ~ChildSignal() { restore(); }
    ChildSignal(const ChildSignal&) = delete;
    ChildSignal& operator=(const ChildSignal&) = delete;

    void restore() const { sigprocmask(SIG_SETMASK, &m_previous, nullptr); }
    /// Returns early for any signal.
    void awaitBriefly() const {
        constexpr timespec tenthOfASecond{0, 100'000'000};
        sigtimedwait(&m_child, nullptr, &tenthOfASecond);
    }

private:
    sigset_t m_child{};
    sigset_t m_previous{};
};

[[noreturn]] void become(Invocation invocation, int out, int err) {
    if (invocation.streams != Streams::Inherited) {
        setpgid(0, 0);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(invocation.streams == Streams::Joined ? out : err, STDERR_FILENO);
    }
    if (!invocation.cpus.empty()) {
        cpu_set_t cpus{};
        for (const int cpu : invocation.cpus) {
            CPU_SET(cpu, &cpus);
        }
        sched_setaffinity(0, sizeof cpus, &cpus);
    }
    const auto arguments = pointersTo(invocation.words);
    auto settings = environmentWith(invocation.environment);
    if (invocation.folder.empty() || chdir(invocation.folder.c_str()) == 0) {
        execvpe(arguments.front(), arguments.data(), pointersTo(settings).data());
    }
    dprintf(err, "cannot start %s: %s\n", arguments.front(), std::strerror(errno));
    _exit(Ended::notStarted);
}

bool isAskedToStop() {
    try {
        throwIfInterrupted();
        return false;
    } catch (const Interrupted&) {
        return true;
    }
}

} // namespace

std::string Ended::complaint() const {
    auto line = lastLineOf(err.empty() ? out : err);
    if (!line.empty()) {
        return line;
    }
    return status > 128 ? strsignal(status - 128) : fmt::format("exit status {}", status);
}

Ended runProgram(const Invocation& invocation) {
    const Descriptor out(checked(memfd_create("opscope-out", MFD_CLOEXEC), "memfd_create"));
    const Descriptor err(checked(memfd_create("opscope-err", MFD_CLOEXEC), "memfd_create"));
    const ChildSignal childSignal;
    const pid_t child = checked(fork(), "cannot start a program");
    if (child == 0) {
        childSignal.restore();
        become(invocation, out.get(), err.get());
    }

    // A program at the terminal got the Ctrl-C too, and first has time to end in its own way.
    const bool isCaptured = invocation.streams != Streams::Inherited;
    constexpr int graceTicks = 30;
    int ticks = isCaptured ? graceTicks : 0;
    int status = 0;
    while (checked(waitpid(child, &status, WNOHANG), "waitpid") == 0) {
        ticks += isAskedToStop() ? 1 : 0;
        if (ticks > graceTicks && ticks % graceTicks == 1) {
            kill(isCaptured ? -child : child, ticks < 3 * graceTicks ? SIGTERM : SIGKILL);
        }
        childSignal.awaitBriefly();
    }
    if (isCaptured) {
        throwIfInterrupted();
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            contentOfFile(pathOfDescriptor(out.get())), contentOfFile(pathOfDescriptor(err.get())),
            isAskedToStop()};
}

std::string lastLineOf(std::string_view text) {
    text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    return std::string(text.substr(text.find_last_of("\r\n") + 1));
}

std::string shellWord(std::string_view text) {
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@%").find(c) != std::string::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, isPlain)) {
        return std::string(text);
    }
    std::string word = "'";
    for (const char c : text) {
        word += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
    return word + "'";
}

std::string shellLine(const std::vector<std::string>& words) {
    std::string line;
    for (const auto& word : words) {
        line += (line.empty() ? "" : " ") + shellWord(word);
    }
    return line;
}

} // namespace opscope
