#pragma once

#include <cstdint>
#include <optional>
#include <string>

struct nvmlDevice_st;

namespace opscope {

struct GpuState {
    unsigned coreMhz = 0;
    unsigned memoryMhz = 0;
    bool isPowerLimited = false;
    bool isTooHot = false;
};

/// An NVIDIA device as its driver's management library reports it. Nothing is ever set.
class Gpu {
public:
    /// Null without the library, or for another vendor's device. Lasts as long as the process.
    static const Gpu* at(const std::string& pciBus);

    std::optional<GpuState> state() const;
    std::optional<uint64_t> freeBytes() const;

private:
    nvmlDevice_st* m_handle = nullptr;
};

} // namespace opscope
