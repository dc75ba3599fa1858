#pragma once

/// What the mock of NVML reports for its one device, which is at the address "mock".
struct MockGpu {
    unsigned coreMhz = 1500;
    unsigned long long throttleReasons = 0;
    unsigned long long freeBytes = 1 << 30;
};

__attribute__((visibility("default"))) MockGpu& mockGpu();
