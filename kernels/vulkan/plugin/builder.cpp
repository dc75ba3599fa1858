#include "kernels/vulkan/plugin/builder.h"

#include <algorithm>

namespace opscope::vulkan {
namespace {

/// Before and after each buffer's content: room for the output's guards, and for the words that a
/// shader reads around a unit of blocks.
constexpr uint64_t margin = OPSCOPE_GUARD_BYTES;

} // namespace

const OpscopeTensor& ownerOf(const OpscopeJob& job, const OpscopeTensor& tensor) {
    return tensor.viewOf >= 0 ? job.tensors[tensor.viewOf] : tensor;
}

Builder::Builder(const Device& device, const OpscopeJob& job)
    : m_device(device), m_job(job), m_program{.copies = job.copies} {}

Buffer Builder::allocate(uint64_t bytes) {
    return m_program.buffers.emplace_back(m_device.allocate(bytes + 2 * margin));
}

Operand Builder::scratch(Operand shape) {
    shape.address = allocate(shape.bytes()).address + margin;
    return shape;
}

Operand Builder::patterned(Operand shape) {
    const Operand placed = scratch(shape);
    const auto filling = m_device.record([&](VkCommandBuffer commands) {
        vkCmdFillBuffer(commands, m_program.buffers.back().handle.get(), 0, VK_WHOLE_SIZE, 0x1235);
    });
    m_device.submit(filling.get());
    return placed;
}

Operand Builder::filled(Operand shape, std::span<const std::byte> bytes, bool isWeight) {
    const int copies = isWeight ? m_job.copies : 1;
    const uint64_t stride = roundUp(std::ssize(bytes), 256);
    const Buffer buffer = allocate(stride * copies);
    m_device.upload(bytes, buffer, margin);
    m_device.repeat(buffer, margin, stride, copies);
    shape.address = buffer.address + margin;
    shape.copyStride = isWeight ? stride : 0;
    return shape;
}

Operand Builder::mirror(const OpscopeTensor& owner) {
    auto* data = static_cast<std::byte*>(owner.data);
    if (&owner == &ownerOf(m_job, tensorsOf(m_job).back())) {
        m_program.output = allocate(owner.bytes);
        m_program.hostOutput = {data - margin, owner.bytes + 2 * margin};
        m_device.upload(m_program.hostOutput, m_program.output, 0);
        return {.address = m_program.output.address + margin};
    }
    if (*owner.op != '\0') {
        return {.address = allocate(owner.bytes).address + margin};
    }
    return filled({}, {data, owner.bytes}, owner.isWeight != 0);
}

Operand Builder::operand(const OpscopeTensor& tensor) {
    Operand operand = Operand::like(tensor);
    const OpscopeTensor& owner = ownerOf(m_job, tensor);
    if (!m_mirrors.contains(&owner)) {
        m_mirrors.emplace(&owner, mirror(owner));
    }
    operand.address = m_mirrors.at(&owner).address + tensor.viewOffset;
    operand.copyStride = m_mirrors.at(&owner).copyStride;
    return operand;
}

Operand Builder::source(const OpscopeTensor& tensor, int slot) {
    const OpscopeTensor* found = sourceOf(m_job, tensor, slot);
    return found != nullptr ? operand(*found) : Operand{};
}

size_t Builder::chosenAmong(const std::vector<std::string>& names) {
    requireSupport(!names.empty(), "no variant of the kernel fits this device's limits");
    if (m_program.variants.empty()) {
        for (const auto& name : names) {
            if (std::ranges::count(m_program.variants, name) == 0) {
                m_program.variants.push_back(name);
            }
        }
    }
    const auto found = std::ranges::find(names, m_job.variant);
    return found != names.end() ? found - names.begin() : 0;
}

void Builder::add(Dispatch dispatch) {
    m_program.pipelines.emplace_back(m_device, std::move(dispatch));
}

void Builder::addForEach(int64_t items, std::string shader, std::vector<int64_t> options,
                         std::vector<Operand> operands) {
    requireSupport(items < int64_t{1} << 30, "it has too many values for 32-bit indices");
    const int64_t threads = std::min(256U, adapter().mostThreads());
    add({std::move(shader), threads, divideUp(items, threads), std::move(options),
         std::move(operands)});
}

Program Builder::finish() {
    requireSupport(*m_job.variant == '\0' ||
                       std::ranges::count(m_program.variants, m_job.variant) > 0,
                   std::string("there is no variant ") + m_job.variant);
    return std::move(m_program);
}

} // namespace opscope::vulkan
