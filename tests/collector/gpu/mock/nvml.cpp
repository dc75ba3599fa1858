#include "nvml.h"

#include <string_view>

MockGpu& mockGpu() {
    static MockGpu gpu;
    return gpu;
}

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, MockGpu** gpu) {
    constexpr int notFound = 6;
    if (std::string_view(bus) != "mock") {
        return notFound;
    }
    *gpu = &mockGpu();
    return 0;
}

int nvmlDeviceGetClockInfo(MockGpu* gpu, int clock, unsigned* mhz) {
    *mhz = clock == 1 ? gpu->coreMhz : 3000;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(MockGpu* gpu, unsigned long long* reasons) {
    *reasons = gpu->throttleReasons;
    return 0;
}

int nvmlDeviceGetMemoryInfo(MockGpu* gpu, unsigned long long* totalFreeAndUsed) {
    totalFreeAndUsed[1] = gpu->freeBytes;
    return 0;
}
}
