#pragma once

#include "kernels/vulkan/plugin/adapter.h"

#include <functional>
#include <memory>
#include <span>

namespace opscope::vulkan {

/// Holds a Vulkan object until it is no longer needed.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

struct Buffer {
    Owned<VkDeviceMemory> memory;
    Owned<VkBuffer> handle;
    VkDeviceAddress address = 0;
};

/// An open device with one queue. It lasts as long as the process.
class Device {
public:
    /// Shaders take this many addresses as push constants, and have no descriptors.
    static constexpr uint32_t addressCount = 8;

    explicit Device(Adapter adapter);

    const Adapter& adapter() const { return m_adapter; }
    VkDevice handle() const { return m_device; }
    VkPipelineLayout layout() const { return m_layout; }

    /// Calls one of Vulkan's functions that make an object, and arranges for its end.
    template <class Info, class Handle>
    Owned<Handle> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*,
                                          Handle*),
                       void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                       const Info& info, const char* what) const {
        Handle made = VK_NULL_HANDLE;
        check(create(m_device, &info, nullptr, &made), what);
        return {made, [destroy, device = m_device](Handle old) { destroy(device, old, nullptr); }};
    }

    /// The commands that `write` adds see all that was submitted before.
    Owned<VkCommandBuffer> record(const std::function<void(VkCommandBuffer)>& write) const;
    /// Returns once the commands are done.
    void submit(VkCommandBuffer commands) const;

    Buffer allocate(uint64_t bytes) const;
    void upload(std::span<const std::byte> bytes, const Buffer& to, uint64_t offset) const;
    void download(const Buffer& from, uint64_t offset, std::span<std::byte> bytes) const;
    /// Repeats the `stride` bytes at `offset` until there are `copies` of them.
    void repeat(const Buffer& buffer, uint64_t offset, uint64_t stride, int copies) const;

private:
    Buffer allocate(uint64_t bytes, VkMemoryPropertyFlags properties) const;
    void copy(const Buffer& from, const Buffer& to, std::span<const VkBufferCopy> regions) const;

    Adapter m_adapter;
    VkDevice m_device;
    VkQueue m_queue = VK_NULL_HANDLE;
    VkCommandPool m_pool = VK_NULL_HANDLE;
    VkFence m_fence = VK_NULL_HANDLE;
    VkPipelineLayout m_layout = VK_NULL_HANDLE;
    Buffer m_staging;
    void* m_mapped = nullptr;
};

/// Makes what the stages `from` wrote visible to the stages `to`.
void addBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to);

} // namespace opscope::vulkan
