#pragma once

// The devices that Vulkan offers, before any is opened.

#include <string>
#include <vector>
#include <vulkan/vulkan.h>

namespace opscope::vulkan {

/// Throws a Refusal that names `what`, unless `result` is a success and validation, where it is
/// on, has found nothing. Lack of memory makes a case unsupported; anything else is a failure.
void check(VkResult result, const char* what);

/// Calls a Vulkan function that first counts and then fills. `blank` has the structure's type.
template <class T, class Function, class... Arguments>
std::vector<T> enumerate(T blank, Function function, Arguments... arguments) {
    uint32_t count = 0;
    function(arguments..., &count, nullptr);
    std::vector<T> items(count, blank);
    function(arguments..., &count, items.data());
    return items;
}

struct Adapter {
    VkPhysicalDevice handle = VK_NULL_HANDLE;
    VkPhysicalDeviceProperties properties{};
    std::string driver;
    std::string pciBus;  ///< As 0000:01:00.0; empty where the driver does not say.
    std::string problem; ///< Why our shaders cannot run here; empty if they can.
    uint32_t queueFamily = 0;
    uint32_t timestampBits = 0;
    uint32_t subgroupSize = 0;
    bool hasMatrices = false; ///< Cooperative ones, in the form and size that the shaders use.
    bool hasStatistics = false;

    bool isSoftware() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }
    uint32_t mostThreads() const;
    uint32_t sharedBytes() const { return properties.limits.maxComputeSharedMemorySize; }
    std::string features() const;
    /// With everything that the shaders need turned on.
    VkDevice createDevice() const;
};

/// Hardware comes before software, as in ggml's numbering.
std::vector<Adapter> findAdapters();

} // namespace opscope::vulkan
