#include "kernels/vulkan/plugin/pipeline.h"

#include "kernels/vulkan/plugin/shaders.h"

namespace opscope::vulkan {
namespace {

/// The most workgroups that every device takes on one axis.
constexpr int64_t mostGroupsAlong = 65535;

/// By their numbers in shaders/base.glsl.
std::vector<uint32_t> constantsOf(const Dispatch& dispatch, uint32_t subgroupSize) {
    constexpr size_t firstOfTensors = 32;
    std::vector<uint32_t> constants(3, dispatch.threads);
    constants[2] = dispatch.groups;
    constants.push_back(subgroupSize);
    constants.insert(constants.end(), dispatch.options.begin(), dispatch.options.end());
    constants.resize(firstOfTensors);
    for (const Operand& operand : dispatch.operands) {
        const auto more = operand.constants();
        constants.insert(constants.end(), more.begin(), more.end());
    }
    return constants;
}

VkResult createPipeline(VkDevice device, const VkComputePipelineCreateInfo* info,
                        const VkAllocationCallbacks* allocator, VkPipeline* made) {
    return vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, info, allocator, made);
}

std::string textOf(const VkPipelineExecutableStatisticKHR& statistic) {
    switch (statistic.format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        return statistic.value.b32 != VK_FALSE ? "yes" : "no";
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
        return std::to_string(statistic.value.i64);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
        return std::to_string(statistic.value.u64);
    default:
        return std::to_string(statistic.value.f64);
    }
}

} // namespace

Pipeline::Pipeline(const Device& device, Dispatch dispatch)
    : m_device(device), m_dispatch(std::move(dispatch)) {
    requireSupport(m_dispatch.groups <= INT32_MAX, "it needs over 2^31 workgroups");
    m_dispatch.operands.resize(Device::addressCount);
    const auto constants = constantsOf(m_dispatch, device.adapter().subgroupSize);
    std::vector<VkSpecializationMapEntry> entries;
    entries.reserve(constants.size());
    for (uint32_t id = 0; id < constants.size(); ++id) {
        entries.push_back({id, 4 * id, 4});
    }
    const VkSpecializationInfo specialisation{static_cast<uint32_t>(entries.size()), entries.data(),
                                              4 * constants.size(), constants.data()};
    const std::string what = "compiling " + m_dispatch.shader;
    const auto code = shaderCode(m_dispatch.shader);
    const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                          code.size_bytes(), code.data()};
    const auto shader =
        device.make(vkCreateShaderModule, vkDestroyShaderModule, source, what.c_str());
    VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr,
                  VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
                  VK_SHADER_STAGE_COMPUTE_BIT, shader.get(), "main", &specialisation},
        .layout = device.layout()};
    if (device.adapter().hasStatistics) {
        info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    }
    m_pipeline = device.make(createPipeline, vkDestroyPipeline, info, what.c_str());
}

void Pipeline::record(VkCommandBuffer commands, int copy) const {
    std::array<uint64_t, Device::addressCount> addresses{};
    for (size_t slot = 0; slot < addresses.size(); ++slot) {
        const Operand& operand = m_dispatch.operands[slot];
        addresses[slot] = operand.address + copy * operand.copyStride;
    }
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, m_pipeline.get());
    vkCmdPushConstants(commands, m_device.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       sizeof addresses, addresses.data());
    const int64_t lines = divideUp(m_dispatch.groups, mostGroupsAlong);
    vkCmdDispatch(commands, divideUp(m_dispatch.groups, lines), lines, 1);
}

std::vector<std::pair<std::string, std::string>> Pipeline::statistics() const {
    if (!m_device.adapter().hasStatistics) {
        return {};
    }
    const auto query = reinterpret_cast<PFN_vkGetPipelineExecutableStatisticsKHR>(
        vkGetDeviceProcAddr(m_device.handle(), "vkGetPipelineExecutableStatisticsKHR"));
    const VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                                 nullptr, m_pipeline.get(), 0};
    const VkPipelineExecutableStatisticKHR blank{
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    std::vector<std::pair<std::string, std::string>> named;
    for (const auto& statistic : enumerate(blank, query, m_device.handle(), &executable)) {
        named.emplace_back(statistic.name, textOf(statistic));
    }
    return named;
}

} // namespace opscope::vulkan
