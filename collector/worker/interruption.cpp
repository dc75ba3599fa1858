#include "collector/worker/interruption.h"

namespace opscope {
namespace {

volatile std::sig_atomic_t isInterrupted = 0;

} // namespace

InterruptionScope::InterruptionScope() {
    struct sigaction action{};
    action.sa_handler = [](int) { isInterrupted = 1; };
    action.sa_flags = SA_RESTART;
    for (size_t i = 0; i < signals.size(); ++i) {
        sigaction(signals[i], nullptr, &m_previous[i]);
        // Under nohup, a dropped connection is no reason to stop.
        if (signals[i] != SIGHUP || m_previous[i].sa_handler != SIG_IGN) {
            sigaction(signals[i], &action, nullptr);
        }
    }
}

InterruptionScope::~InterruptionScope() {
    for (size_t i = 0; i < signals.size(); ++i) {
        sigaction(signals[i], &m_previous[i], nullptr);
    }
    isInterrupted = 0;
}

void throwIfInterrupted() {
    if (isInterrupted != 0) {
        throw Interrupted();
    }
}

} // namespace opscope
