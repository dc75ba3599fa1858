#pragma once

// Tells which CUDA kernels a batch runs. The work is done by cuda_trace.so, which needs CUPTI, and
// so is loaded only when it is wanted: a machine without CUPTI can still measure.

#include "kernels/plugin/opscope_plugin.h"

#include <dlfcn.h>
#include <filesystem>

extern "C" __attribute__((visibility("default"))) void
opscopeTraceKernels(const OpscopeHost* host, const char* timeKey, int repetitions,
                    void (*run)(void*), void* context);

namespace opscope {

/// Describes the kernels of `run`, and under `timeKey` their time for each of its repetitions; or
/// else why it cannot. `run` returns once the device is idle.
template <class Run>
void traceKernels(const OpscopeHost& host, const char* timeKey, int repetitions, Run run) {
    static const int anchor = 0;
    Dl_info own{};
    dladdr(&anchor, &own);
    const auto file = std::filesystem::path(own.dli_fname).replace_filename("cuda_trace.so");
    void* library = dlopen(file.c_str(), RTLD_NOW);
    if (library == nullptr) {
        host.describe("kernels unknown", dlerror());
        return;
    }
    // The library has a C++ runtime of its own, so an exception must not pass through it.
    std::exception_ptr failure;
    auto attempt = [&] {
        try {
            run();
        } catch (...) {
            failure = std::current_exception();
        }
    };
    reinterpret_cast<decltype(&opscopeTraceKernels)>(dlsym(library, "opscopeTraceKernels"))(
        &host, timeKey, repetitions, [](void* body) { (*static_cast<decltype(attempt)*>(body))(); },
        &attempt);
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace opscope
