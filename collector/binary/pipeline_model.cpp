#include "collector/binary/pipeline_model.h"

#include "collector/binary/pipeline/entry.h"
#include "collector/builds/build_source.h"

#include <chrono>
#include <dlfcn.h>

namespace opscope {
namespace {

struct LoadedModel {
    decltype(&opscopeModelCycles) cycles = nullptr;
    std::string failure;

    LoadedModel() {
        void* library = dlopen((privateFolder() / "libpipeline.so").c_str(), RTLD_LAZY);
        if (library == nullptr) {
            failure = dlerror();
            return;
        }
        cycles = reinterpret_cast<decltype(cycles)>(dlsym(library, "opscopeModelCycles"));
        if (cycles(nullptr, 0) == noModelOfProcessor) {
            failure = "LLVM has no model of this processor";
        }
    }
};

const LoadedModel& model() {
    static const LoadedModel loaded;
    return loaded;
}

/// Each step waits one cycle for the last, on every processor.
double timeDependentSteps() {
    constexpr int rounds = 20'000;
    constexpr int steps = 64;
    uint64_t value = 1;
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
#ifdef __x86_64__
        asm volatile(".rept %c1; add %0, %0; .endr" : "+r"(value) : "i"(steps));
#else
        asm volatile(".rept %c1; add %0, %0, %0; .endr" : "+r"(value) : "i"(steps));
#endif
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return rounds * steps / elapsed.count();
}

} // namespace

std::optional<double> modelledCycles(Bytes body) {
    const double cycles = model().failure.empty() ? model().cycles(body.data(), body.size()) : 0;
    return cycles > 0 ? std::optional(cycles) : std::nullopt;
}

std::string whyNoPipelineModel() { return model().failure; }

double cyclesPerSecond() {
    static const double fastest = [] {
        double rate = 0;
        for (int attempt = 0; attempt < 10; ++attempt) {
            rate = std::max(rate, timeDependentSteps());
        }
        return rate;
    }();
    return fastest;
}

} // namespace opscope
