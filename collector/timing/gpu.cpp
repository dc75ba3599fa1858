#include "collector/timing/gpu.h"

#include <dlfcn.h>
#include <map>

namespace opscope {
namespace {

/// NVML comes with the driver, which a machine may lack, so it is loaded by name. True on success.
template <class... Arguments>
bool nvml(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    return function != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

} // namespace

const Gpu* Gpu::at(const std::string& pciBus) {
    static const bool isStarted = nvml("nvmlInit_v2");
    static std::map<std::string, Gpu> known;
    const auto [entry, isNew] = known.try_emplace(pciBus);
    if (isNew && isStarted) {
        nvml("nvmlDeviceGetHandleByPciBusId_v2", pciBus.c_str(), &entry->second.m_handle);
    }
    return entry->second.m_handle != nullptr ? &entry->second : nullptr;
}

std::optional<GpuState> Gpu::state() const {
    constexpr int coreClock = 1;
    constexpr int memoryClock = 2;
    constexpr unsigned long long powerReasons = 0x4 | 0x80;
    constexpr unsigned long long heatReasons = 0x20 | 0x40;
    GpuState state;
    if (!nvml("nvmlDeviceGetClockInfo", m_handle, coreClock, &state.coreMhz) ||
        !nvml("nvmlDeviceGetClockInfo", m_handle, memoryClock, &state.memoryMhz)) {
        return std::nullopt;
    }
    unsigned long long reasons = 0;
    nvml("nvmlDeviceGetCurrentClocksThrottleReasons", m_handle, &reasons);
    state.isPowerLimited = (reasons & powerReasons) != 0;
    state.isTooHot = (reasons & heatReasons) != 0;
    return state;
}

std::optional<uint64_t> Gpu::freeBytes() const {
    struct {
        unsigned long long total, free, used;
    } memory{};
    return nvml("nvmlDeviceGetMemoryInfo", m_handle, &memory) ? std::optional(memory.free)
                                                              : std::nullopt;
}

} // namespace opscope
