#include "kernels/vulkan/plugin/adapter.h"

#include "kernels/plugin/refusal.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace opscope::vulkan {
namespace {

#if OPSCOPE_KHR_MATRICES
constexpr const char* matrixExtension = VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME;
constexpr VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrixFeatures{
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, nullptr, VK_TRUE};
constexpr VkCooperativeMatrixPropertiesKHR blankMatrixShape{
    VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
constexpr const char* matrixQuery = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
using MatrixQuery = PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR;
#else
constexpr const char* matrixExtension = VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME;
constexpr VkPhysicalDeviceCooperativeMatrixFeaturesNV matrixFeatures{
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV, nullptr, VK_TRUE};
constexpr VkCooperativeMatrixPropertiesNV blankMatrixShape{
    VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_NV};
constexpr const char* matrixQuery = "vkGetPhysicalDeviceCooperativeMatrixPropertiesNV";
using MatrixQuery = PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesNV;
#endif

std::string firstValidationError;

bool isSet(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0' && value != std::string_view("0");
}

VkBool32 noteValidationError(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                             VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                             const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
    if (firstValidationError.empty()) {
        firstValidationError = data->pMessage;
    }
    return VK_FALSE;
}

VkInstance createInstance() {
    const uint32_t validates = isSet("OPSCOPE_VULKAN_VALIDATE") ? 1 : 0;
    const char* layer = "VK_LAYER_KHRONOS_validation";
    const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pApplicationName = "opscope",
                                        .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    nullptr,
                                    0,
                                    &application,
                                    validates,
                                    &layer,
                                    validates,
                                    &extension};
    VkInstance instance = VK_NULL_HANDLE;
    const VkResult result = vkCreateInstance(&info, nullptr, &instance);
    if (result != VK_SUCCESS) {
        throw Refusal(OPSCOPE_UNSUPPORTED,
                      result == VK_ERROR_LAYER_NOT_PRESENT
                          ? "OPSCOPE_VULKAN_VALIDATE is set, but the validation layers are missing"
                          : "no Vulkan driver was found");
    }
    if (validates != 0) {
        const VkDebugUtilsMessengerCreateInfoEXT messenger{
            .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
            .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
            .pfnUserCallback = noteValidationError};
        VkDebugUtilsMessengerEXT created = VK_NULL_HANDLE;
        check(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
                  vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT"))(
                  instance, &messenger, nullptr, &created),
              "turning validation on");
    }
    return instance;
}

/// One chain of structures, to ask with or to turn on.
struct Features {
    VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                         &v13};
    VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                         &v12};
    VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};

    std::vector<std::pair<const char*, VkBool32*>> needed() {
        return {{"shaderInt64", &all.features.shaderInt64},
                {"storageBuffer16BitAccess", &v11.storageBuffer16BitAccess},
                {"storageBuffer8BitAccess", &v12.storageBuffer8BitAccess},
                {"bufferDeviceAddress", &v12.bufferDeviceAddress},
                {"computeFullSubgroups", &v13.computeFullSubgroups},
                {"shaderIntegerDotProduct", &v13.shaderIntegerDotProduct}};
    }
};

bool hasOurMatrices(VkInstance instance, VkPhysicalDevice device) {
    const auto query = reinterpret_cast<MatrixQuery>(vkGetInstanceProcAddr(instance, matrixQuery));
    return std::ranges::any_of(enumerate(blankMatrixShape, query, device), [](const auto& shape) {
        return shape.MSize == 16 && shape.NSize == 16 && shape.KSize == 16 &&
               shape.AType == VK_COMPONENT_TYPE_FLOAT16_NV && shape.BType == shape.AType &&
               shape.CType == VK_COMPONENT_TYPE_FLOAT32_NV && shape.scope == VK_SCOPE_SUBGROUP_NV;
    });
}

std::string pciBusOf(VkPhysicalDevice device) {
    VkPhysicalDevicePCIBusInfoPropertiesEXT bus{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &bus};
    vkGetPhysicalDeviceProperties2(device, &properties);
    std::array<char, 40> text{};
    std::snprintf(text.data(), text.size(), "%04X:%02X:%02X.%X", bus.pciDomain, bus.pciBus,
                  bus.pciDevice, bus.pciFunction);
    return text.data();
}

Adapter inspect(VkInstance instance, VkPhysicalDevice handle) {
    Adapter adapter{.handle = handle};
    vkGetPhysicalDeviceProperties(handle, &adapter.properties);
    if (adapter.properties.apiVersion < VK_API_VERSION_1_3) {
        adapter.problem = "its driver lacks Vulkan 1.3";
        return adapter;
    }
    VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                           &v12};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11};
    vkGetPhysicalDeviceProperties2(handle, &properties);
    adapter.driver = std::string(v12.driverName) + " " + v12.driverInfo;
    adapter.subgroupSize = v11.subgroupSize;
    constexpr VkFlags operations =
        VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    if (v11.subgroupSize < 4 || (v11.subgroupSupportedOperations & operations) != operations) {
        adapter.problem = "it lacks subgroups of four or more, with arithmetic and shuffles";
    }

    Features features;
    vkGetPhysicalDeviceFeatures2(handle, &features.all);
    for (const auto& [name, isPresent] : features.needed()) {
        if (*isPresent == VK_FALSE) {
            adapter.problem = std::string("it lacks the feature ") + name;
        }
    }

    const auto families =
        enumerate(VkQueueFamilyProperties{}, vkGetPhysicalDeviceQueueFamilyProperties, handle);
    // A queue without graphics, where there is one, has cheaper barriers and is not the desktop's.
    const auto family = std::ranges::max_element(families, {}, [](const auto& each) {
        return (each.queueFlags & VK_QUEUE_COMPUTE_BIT) -
               (each.queueFlags & VK_QUEUE_GRAPHICS_BIT) + 1;
    });
    adapter.queueFamily = family - families.begin();
    adapter.timestampBits = family->timestampValidBits;

    const auto extensions =
        enumerate(VkExtensionProperties{}, vkEnumerateDeviceExtensionProperties, handle, nullptr);
    const auto has = [&](std::string_view name) {
        return std::ranges::any_of(extensions,
                                   [&](auto& each) { return name == each.extensionName; });
    };
    if (has(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) {
        adapter.pciBus = pciBusOf(handle);
    }
    adapter.hasStatistics = has(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
    adapter.hasMatrices = !isSet("OPSCOPE_VULKAN_PORTABLE") && has(matrixExtension) &&
                          features.v12.shaderFloat16 != VK_FALSE &&
                          hasOurMatrices(instance, handle);
    return adapter;
}

} // namespace

void check(VkResult result, const char* what) {
    if (!firstValidationError.empty()) {
        throw Refusal(OPSCOPE_FAILED, std::exchange(firstValidationError, {}));
    }
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) {
        throw Refusal(OPSCOPE_UNSUPPORTED, std::string("out of memory while ") + what);
    }
    if (result < 0) {
        const std::string cause = result == VK_ERROR_DEVICE_LOST
                                      ? "the device was lost"
                                      : "Vulkan error " + std::to_string(result);
        throw Refusal(OPSCOPE_FAILED, cause + " while " + what);
    }
}

uint32_t Adapter::mostThreads() const {
    return std::min({properties.limits.maxComputeWorkGroupInvocations,
                     properties.limits.maxComputeWorkGroupSize[0], 1024U});
}

std::string Adapter::features() const {
    return "subgroups of " + std::to_string(subgroupSize) + ", " +
           std::to_string(sharedBytes() / 1024) + " KiB shared, " +
           (hasMatrices ? matrixExtension : "no cooperative matrices");
}

VkDevice Adapter::createDevice() const {
    Features wanted;
    for (const auto& feature : wanted.needed()) {
        *feature.second = VK_TRUE;
    }
    std::vector<const char*> extensions;
    auto matrices = matrixFeatures;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, nullptr,
        VK_TRUE};
    if (hasMatrices) {
        extensions.push_back(matrixExtension);
        matrices.pNext = std::exchange(wanted.all.pNext, &matrices);
        wanted.v12.shaderFloat16 = wanted.v12.vulkanMemoryModel = VK_TRUE;
    }
    if (hasStatistics) {
        extensions.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
        statistics.pNext = std::exchange(wanted.all.pNext, &statistics);
    }
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queueFamily, 1, &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &wanted.all,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
    VkDevice device = VK_NULL_HANDLE;
    check(vkCreateDevice(handle, &info, nullptr, &device), "opening the device");
    return device;
}

std::vector<Adapter> findAdapters() {
    static VkInstance instance = createInstance();
    std::vector<Adapter> adapters;
    for (VkPhysicalDevice handle :
         enumerate(VkPhysicalDevice{}, vkEnumeratePhysicalDevices, instance)) {
        adapters.push_back(inspect(instance, handle));
    }
    std::ranges::stable_sort(adapters, {}, &Adapter::isSoftware);
    return adapters;
}

} // namespace opscope::vulkan
