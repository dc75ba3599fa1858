#include "kernels/trace/launches.h"
#include "kernels/trace/tracer.h"

#include <cuda_occupancy.h>
#include <cuda_runtime_api.h>
#include <cupti.h>
#include <fmt/core.h>
#include <map>
#include <mutex>

namespace opscope::trace {
namespace {

/// Later versions of the record only add to its end.
using KernelRecord = CUpti_ActivityKernel9;

constexpr size_t kBufferWords = size_t{1} << 17;

// CUPTI calls back from a thread of its own, and without a context.
std::mutex mutex;
std::vector<std::pair<Launch, int>> received;

void check(CUptiResult result) {
    if (result != CUPTI_SUCCESS) {
        const char* text = "unknown error";
        cuptiGetResultString(result, &text);
        throw std::runtime_error(text);
    }
}

void lendBuffer(uint8_t** buffer, size_t* bytes, size_t* mostRecords) {
    *buffer = reinterpret_cast<uint8_t*>(new uint64_t[kBufferWords]);
    *bytes = kBufferWords * sizeof(uint64_t);
    *mostRecords = 0;
}

void takeBuffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*bytes*/,
                size_t validBytes) {
    const std::scoped_lock lock(mutex);
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, validBytes, &record) == CUPTI_SUCCESS) {
        const auto* kernel = reinterpret_cast<const KernelRecord*>(record);
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->end != 0) {
            received.emplace_back(
                Launch{.symbol = kernel->name != nullptr ? kernel->name : "?",
                       .startNs = kernel->start,
                       .endNs = kernel->end,
                       .grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
                       .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
                       .registers = kernel->registersPerThread,
                       .sharedBytes = kernel->staticSharedMemory + kernel->dynamicSharedMemory,
                       .isFromGraph = kernel->graphId != 0},
                kernel->deviceId);
        }
    }
    delete[] reinterpret_cast<uint64_t*>(buffer);
}

double occupancyOf(const Launch& launch, int device) {
    static std::map<int, cudaDeviceProp> known;
    const auto [entry, isNew] = known.try_emplace(device);
    if (isNew) {
        cudaGetDeviceProperties(&entry->second, device);
    }
    const cudaOccDeviceProp properties(entry->second);
    cudaOccFuncAttributes code;
    code.maxThreadsPerBlock = properties.maxThreadsPerBlock;
    code.numRegs = launch.registers;
    code.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    code.maxDynamicSharedSizeBytes = launch.sharedBytes;
    const cudaOccDeviceState state;
    cudaOccResult result{};
    const int threads = launch.block[0] * launch.block[1] * launch.block[2];
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &code, &state, threads,
                                            launch.sharedBytes);
    return 1.0 * result.activeBlocksPerMultiprocessor * threads /
           std::max(1, properties.maxThreadsPerMultiprocessor);
}

std::vector<Launch> launchesOf(void (*run)(void*), void* context) {
    run(context);
    check(cuptiActivityFlushAll(0));
    const std::scoped_lock lock(mutex);
    std::vector<Launch> launches;
    for (auto& [launch, device] : received) {
        launch.occupancy = occupancyOf(launch, device);
        launches.push_back(std::move(launch));
    }
    received.clear();
    return launches;
}

void describe(const OpscopeHost& host, const char* timeKey, int repetitions, void (*run)(void*),
              void* context) {
    check(cuptiActivityRegisterCallbacks(lendBuffer, takeBuffer));
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    // The first traced batch pays for setting the tracing up.
    launchesOf(run, context);
    const auto launches = launchesOf(run, context);
    check(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    if (std::getenv("OPSCOPE_CUPTI_DETACH") != nullptr) {
        check(cuptiFinalize());
    }
    if (launches.empty()) {
        return;
    }
    host.describe(timeKey, fmt::format("{:.5g}", spanUs(launches, repetitions)).c_str());
    for (const auto& [key, value] : factsOf(launches, repetitions)) {
        host.describe(key.c_str(), value.c_str());
    }
}

} // namespace
} // namespace opscope::trace

void opscopeTraceKernels(const OpscopeHost* host, const char* timeKey, int repetitions,
                         void (*run)(void*), void* context) {
    try {
        opscope::trace::describe(*host, timeKey, repetitions, run, context);
    } catch (const std::exception& error) {
        host->describe("kernels unknown", error.what());
    }
}
