#pragma once

#include "collector/worker/shared_memory.h"
#include "collector/worker/wire.h"

#include <filesystem>

namespace opscope {

/// A worker's reply, or what became of it instead.
struct Answer : Reply {
    bool timedOut = false;

    bool isOk() const { return status == OPSCOPE_OK; }
};

/// A child process that loads one plugin. It runs only between send() and await(), and is frozen
/// otherwise, because an idle OpenMP pool spins. It dies with the thread that made it.
class Worker {
public:
    /// `environment` holds NAME=VALUE settings on top of our own.
    Worker(const std::filesystem::path& program, const std::vector<std::string>& environment,
           const SharedMemory& inputs, const SharedMemory& scratch);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    void send(const Request& request) const;
    /// After a crash, a hang or OPSCOPE_FAILED, the process is gone. Throws Interrupted.
    Answer await(double timeoutSeconds);

    bool isAlive() const { return m_pid != 0; }
    pid_t pid() const { return m_pid; }

private:
    bool waitForReply(double timeoutSeconds) const;
    void freeze() const;
    int end();
    std::string lastWords() const;

    Descriptor m_channel;
    Descriptor m_log;
    pid_t m_pid = 0;
};

} // namespace opscope
