#include "collector/worker/worker.h"

#include "collector/worker/interruption.h"
#include "collector/worker/spawning.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sstream>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace opscope {
namespace {

std::string describeEnd(int status) {
    if (WIFEXITED(status)) {
        return fmt::format("the worker exited with status {}", WEXITSTATUS(status));
    }
    return WTERMSIG(status) == SIGKILL ? "the worker was killed, probably for lack of memory"
                                       : strsignal(WTERMSIG(status));
}

} // namespace

Worker::Worker(const std::filesystem::path& program, const std::vector<std::string>& environment,
               const SharedMemory& inputs, const SharedMemory& scratch)
    : m_log(checked(memfd_create("opscope-log", MFD_CLOEXEC), "cannot start a worker")) {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    m_channel.reset(ends[0]);
    const Descriptor childEnd(ends[1]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // Copies above the targets, so that placing one cannot close the next.
    constexpr int firstSpare = scratchDescriptor + 1;
    const std::array sources{m_log.get(), m_log.get(), childEnd.get(), inputs.descriptor(),
                             scratch.descriptor()};
    std::array<Descriptor, sources.size()> spares;
    for (size_t i = 0; i < sources.size(); ++i) {
        spares[i].reset(checked(fcntl(sources[i], F_DUPFD_CLOEXEC, firstSpare), "fcntl"));
        posix_spawn_file_actions_adddup2(&actions, spares[i].get(), static_cast<int>(i) + 1);
    }
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // In its own group, Ctrl-C does not look like a crash.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    std::vector<std::string> arguments{program, std::to_string(getpid())};
    auto settings = environmentWith(environment);
    const int error = posix_spawn(&m_pid, program.c_str(), &actions, &attributes,
                                  pointersTo(arguments).data(), pointersTo(settings).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start " + program.string());
    }
}

Worker::~Worker() {
    if (isAlive()) {
        end();
    }
}

void Worker::send(const Request& request) const {
    if (std::holds_alternative<PrepareRequest>(request)) {
        // What it said about earlier cases would only mislead.
        checked(ftruncate(m_log.get(), 0), "ftruncate");
        lseek(m_log.get(), 0, SEEK_SET);
    }
    sendMessage(m_channel.get(), request);
    kill(m_pid, SIGCONT);
}

Answer Worker::await(double timeoutSeconds) {
    if (!waitForReply(timeoutSeconds)) {
        end();
        return {{OPSCOPE_FAILED, fmt::format("no answer within {:.3g} s", timeoutSeconds)}, true};
    }
    auto reply = receiveReply(m_channel.get());
    if (!reply) {
        const auto cause = describeEnd(end());
        return {{OPSCOPE_FAILED, cause + lastWords()}};
    }
    if (reply->status == OPSCOPE_FAILED) {
        end(); // A device error can stick to the process.
    } else {
        freeze();
    }
    return {std::move(*reply)};
}

// Counting short waits, and not reading a clock, keeps time spent suspended out of the limit.
bool Worker::waitForReply(double timeoutSeconds) const {
    constexpr int stepMs = 100;
    pollfd channel{.fd = m_channel.get(), .events = POLLIN};
    for (int64_t waitedMs = 0; static_cast<double>(waitedMs) < timeoutSeconds * 1000;
         waitedMs += stepMs) {
        throwIfInterrupted();
        if (poll(&channel, 1, stepMs) > 0) {
            return true;
        }
    }
    return false;
}

void Worker::freeze() const {
    kill(m_pid, SIGSTOP);
    // The report comes once every thread has stopped. A death is left for end() to collect.
    siginfo_t info{};
    TEMP_FAILURE_RETRY(waitid(P_PID, m_pid, &info, WSTOPPED | WEXITED | WNOWAIT));
}

int Worker::end() {
    kill(-m_pid, SIGKILL);
    kill(m_pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(m_pid, &status, 0));
    m_pid = 0;
    return status;
}

std::string Worker::lastWords() const {
    constexpr off_t tailBytes = 600;
    constexpr size_t mostLines = 3;
    std::string tail(tailBytes, '\0');
    const off_t start = std::max(off_t{0}, lseek(m_log.get(), 0, SEEK_END) - tailBytes);
    tail.resize(std::max(ssize_t{0}, pread(m_log.get(), tail.data(), tail.size(), start)));
    std::vector<std::string> lines;
    std::istringstream stream(tail);
    for (std::string line; std::getline(stream >> std::ws, line);) {
        lines.push_back(std::move(line));
    }
    std::string words;
    for (const auto& line : std::span(lines).last(std::min(mostLines, lines.size()))) {
        words += (words.empty() ? ": " : " / ") + line;
    }
    return words;
}

} // namespace opscope
