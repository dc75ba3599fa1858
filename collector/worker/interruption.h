#pragma once

#include <array>
#include <csignal>
#include <exception>

namespace opscope {

class Interrupted : public std::exception {};

/// While one exists, Ctrl-C, termination and a dropped terminal only ask measuring to stop.
class InterruptionScope {
public:
    InterruptionScope();
    ~InterruptionScope();
    InterruptionScope(const InterruptionScope&) = delete;
    InterruptionScope& operator=(const InterruptionScope&) = delete;

private:
    static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    std::array<struct sigaction, signals.size()> m_previous{};
};

void throwIfInterrupted();

} // namespace opscope
