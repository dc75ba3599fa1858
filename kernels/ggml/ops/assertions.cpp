#include "kernels/ggml/ops/assertions.h"

#include <csetjmp>
#include <csignal>

namespace opscope::ggml {
namespace {

thread_local sigjmp_buf* escape = nullptr;

/// Returning lets abort() end the process.
void onAbort(int /*signal*/) {
    if (escape != nullptr) {
        siglongjmp(*escape, 1);
    }
}

} // namespace

bool survives(void (*call)(void*), void* argument) {
    // The signal stays unblocked, so that no call here needs to save the mask.
    [[maybe_unused]] static const int installed = [] {
        struct sigaction action{};
        action.sa_handler = onAbort;
        action.sa_flags = SA_NODEFER;
        return sigaction(SIGABRT, &action, nullptr);
    }();
    sigjmp_buf here;
    if (sigsetjmp(here, 0) != 0) {
        escape = nullptr;
        return false;
    }
    escape = &here;
    call(argument);
    escape = nullptr;
    return true;
}

} // namespace opscope::ggml
