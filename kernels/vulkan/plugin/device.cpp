#include "kernels/vulkan/plugin/device.h"

#include "kernels/plugin/refusal.h"

#include <cstring>

namespace opscope::vulkan {
namespace {

constexpr uint64_t stagingBytes = 8 << 20;

VkAccessFlags accessOf(VkPipelineStageFlags stages) {
    switch (stages) {
    case VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT:
        return VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
    case VK_PIPELINE_STAGE_HOST_BIT:
        return VK_ACCESS_HOST_READ_BIT;
    default:
        return VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    }
}

} // namespace

void addBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to) {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, accessOf(from),
                                  accessOf(to)};
    vkCmdPipelineBarrier(commands, from, to, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

Device::Device(Adapter adapter)
    : m_adapter(std::move(adapter)), m_device(m_adapter.createDevice()) {
    const char* what = "opening the device";
    vkGetDeviceQueue(m_device, m_adapter.queueFamily, 0, &m_queue);
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = m_adapter.queueFamily};
    check(vkCreateCommandPool(m_device, &pool, nullptr, &m_pool), what);
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    check(vkCreateFence(m_device, &fence, nullptr, &m_fence), what);
    const VkPushConstantRange addresses{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                        addressCount * sizeof(uint64_t)};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &addresses};
    check(vkCreatePipelineLayout(m_device, &layout, nullptr, &m_layout), what);
    m_staging = allocate(stagingBytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    check(vkMapMemory(m_device, m_staging.memory.get(), 0, stagingBytes, 0, &m_mapped), what);
}

Owned<VkCommandBuffer> Device::record(const std::function<void(VkCommandBuffer)>& write) const {
    const char* what = "recording commands";
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                           m_pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vkAllocateCommandBuffers(m_device, &info, &commands), what);
    Owned<VkCommandBuffer> owned(
        commands, [this](VkCommandBuffer old) { vkFreeCommandBuffers(m_device, m_pool, 1, &old); });
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &begin), what);
    addBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    write(commands);
    check(vkEndCommandBuffer(commands), what);
    return owned;
}

void Device::submit(VkCommandBuffer commands) const {
    const char* what = "running commands";
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands};
    check(vkQueueSubmit(m_queue, 1, &info, m_fence), what);
    // Waking from a sleep would be timed too. A software device needs the processor, though.
    while (!m_adapter.isSoftware() && vkGetFenceStatus(m_device, m_fence) == VK_NOT_READY) {
    }
    check(vkWaitForFences(m_device, 1, &m_fence, VK_TRUE, UINT64_MAX), what);
    check(vkResetFences(m_device, 1, &m_fence), what);
}

Buffer Device::allocate(uint64_t bytes) const {
    return allocate(bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

Buffer Device::allocate(uint64_t bytes, VkMemoryPropertyFlags properties) const {
    const std::string what = "allocating " + std::to_string(bytes >> 20) + " MiB";
    const VkBufferCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = bytes,
        .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    Buffer buffer{.handle = make(vkCreateBuffer, vkDestroyBuffer, info, what.c_str())};
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(m_device, buffer.handle.get(), &needs);
    VkPhysicalDeviceMemoryProperties memory{};
    vkGetPhysicalDeviceMemoryProperties(m_adapter.handle, &memory);
    const auto suits = [&](uint32_t index) {
        const VkMemoryType& type = memory.memoryTypes[index];
        return (needs.memoryTypeBits >> index & 1) != 0 &&
               (type.propertyFlags & properties) == properties &&
               needs.size <= memory.memoryHeaps[type.heapIndex].size;
    };
    uint32_t type = 0;
    while (type < memory.memoryTypeCount && !suits(type)) {
        ++type;
    }
    check(type < memory.memoryTypeCount ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY, what.c_str());
    const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags,
                                          needs.size, type};
    buffer.memory = make(vkAllocateMemory, vkFreeMemory, allocation, what.c_str());
    check(vkBindBufferMemory(m_device, buffer.handle.get(), buffer.memory.get(), 0), what.c_str());
    const VkBufferDeviceAddressInfo address{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                            buffer.handle.get()};
    buffer.address = vkGetBufferDeviceAddress(m_device, &address);
    return buffer;
}

void Device::copy(const Buffer& from, const Buffer& to,
                  std::span<const VkBufferCopy> regions) const {
    submit(record([&](VkCommandBuffer commands) {
               vkCmdCopyBuffer(commands, from.handle.get(), to.handle.get(), regions.size(),
                               regions.data());
               addBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
           }).get());
}

void Device::upload(std::span<const std::byte> bytes, const Buffer& to, uint64_t offset) const {
    for (uint64_t done = 0; done < bytes.size(); done += stagingBytes) {
        const VkBufferCopy region{0, offset + done, std::min(stagingBytes, bytes.size() - done)};
        std::memcpy(m_mapped, &bytes[done], region.size);
        copy(m_staging, to, {&region, 1});
    }
}

void Device::download(const Buffer& from, uint64_t offset, std::span<std::byte> bytes) const {
    for (uint64_t done = 0; done < bytes.size(); done += stagingBytes) {
        const VkBufferCopy region{offset + done, 0, std::min(stagingBytes, bytes.size() - done)};
        copy(from, m_staging, {&region, 1});
        std::memcpy(&bytes[done], m_mapped, region.size);
    }
}

void Device::repeat(const Buffer& buffer, uint64_t offset, uint64_t stride, int copies) const {
    std::vector<VkBufferCopy> regions;
    for (int index = 1; index < copies; ++index) {
        regions.push_back({offset, offset + index * stride, stride});
    }
    if (!regions.empty()) {
        copy(buffer, buffer, regions);
    }
}

} // namespace opscope::vulkan
