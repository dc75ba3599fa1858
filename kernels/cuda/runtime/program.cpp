#include "kernels/cuda/runtime/program.h"

#include "kernels/plugin/graph_walk.h"

#include <algorithm>

namespace opscope::cuda {
namespace {

constexpr int64_t kCopyAlignment = 256;

} // namespace

Grid Grid::ofThreads(int64_t count) {
    // Small blocks spread little work over many multiprocessors.
    const int64_t threads = count < 65536 ? 128 : 256;
    return {{divideUp(count, threads), 1, 1}, threads};
}

Program::Program(Device& device, const OpscopeJob& job)
    : m_device(device), m_job(job), m_mirrors(job.tensorCount) {}

int64_t Program::mostSharedBytes() const {
    return static_cast<int64_t>(m_device.properties().sharedMemPerBlockOptin);
}

int32_t Program::ownerOf(const OpscopeTensor& tensor) const {
    return tensor.viewOf >= 0 ? tensor.viewOf : static_cast<int32_t>(&tensor - m_job.tensors);
}

const Program::Mirror& Program::mirrorOf(int32_t owner) {
    Mirror& mirror = m_mirrors[owner];
    if (mirror.data != nullptr) {
        return mirror;
    }
    const OpscopeTensor& tensor = m_job.tensors[owner];
    const auto* host = static_cast<const std::byte*>(tensor.data);
    if (owner == ownerOf(tensorsOf(m_job).back()) && tensor.isWritten != 0) {
        constexpr size_t guard = OPSCOPE_GUARD_BYTES;
        return mirror = {upload(host - guard, tensor.bytes + 2 * guard) + guard};
    }
    if (tensor.isWeight == 0 || tensor.isWritten != 0) {
        return mirror = {upload(host, tensor.bytes)};
    }
    const int64_t stride = roundUp(static_cast<int64_t>(tensor.bytes), kCopyAlignment);
    std::byte* ring =
        m_memory.emplace_back(allocate((m_job.copies - 1) * stride + tensor.bytes)).get();
    for (int copy = 0; copy < m_job.copies; ++copy) {
        check(cudaMemcpy(ring + copy * stride, copy == 0 ? host : ring, tensor.bytes,
                         cudaMemcpyDefault));
    }
    return mirror = {ring, stride};
}

std::byte* Program::upload(const void* values, size_t bytes) {
    std::byte* memory = m_memory.emplace_back(allocate(bytes)).get();
    check(cudaMemcpy(memory, values, bytes, cudaMemcpyHostToDevice));
    return memory;
}

Operand Program::operand(const OpscopeTensor& tensor) {
    const TypeInfo* type = findType(tensor.type);
    requireSupport(type != nullptr, std::string("no kernel for the type ") + tensor.type);
    const int32_t owner = ownerOf(tensor);
    const Mirror& mirror = mirrorOf(owner);
    Operand operand{.data = mirror.data + tensor.viewOffset,
                    .copyStride = mirror.copyStride,
                    .ne = std::to_array(tensor.ne),
                    .type = type,
                    .isConstant = mirror.copyStride != 0};
    std::ranges::copy(tensor.nb, operand.nb.begin());
    return operand;
}

std::optional<Operand> Program::optionalSource(const OpscopeTensor& tensor, int slot) {
    const OpscopeTensor* found = sourceOf(m_job, tensor, slot);
    return found != nullptr ? std::optional(operand(*found)) : std::nullopt;
}

Operand Program::source(const OpscopeTensor& tensor, int slot) {
    const auto found = optionalSource(tensor, slot);
    requireSupport(found.has_value(), "a source of the op is missing");
    return *found;
}

View Program::sourceView(const OpscopeTensor& tensor, int slot, std::string_view type) {
    const auto found = optionalSource(tensor, slot);
    if (!found) {
        return {};
    }
    requireSupport(type.empty() ? found->isFloat() : found->is(type),
                   "source " + std::to_string(slot) + " of " + tensor.op + " must be " +
                       std::string(type.empty() ? "floats" : type));
    return found->view();
}

Operand Program::scratch(std::string_view type, const Shape& ne, int copies) {
    Operand operand = Operand::contiguous(*findType(type), ne);
    const int64_t bytes = roundUp(operand.nb[3] * ne[3], kCopyAlignment);
    operand.data = m_memory.emplace_back(allocate(copies * bytes)).get();
    operand.copyStride = copies > 1 ? bytes : 0;
    return operand;
}

Program::Step Program::launch(const void* kernel, const Grid& grid,
                              const std::shared_ptr<void>& args) const {
    requireSupport(grid.blocks[1] <= UINT16_MAX && grid.blocks[2] <= UINT16_MAX,
                   "it needs too many blocks");
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, kernel));
    if (grid.sharedBytes > code.maxDynamicSharedSizeBytes) {
        const int64_t room = mostSharedBytes() - static_cast<int64_t>(code.sharedSizeBytes);
        requireSupport(grid.sharedBytes <= room, "it needs more shared memory than the device has");
        check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(room)));
    }
    const cudaLaunchConfig_t shape{
        .gridDim = dim3(asCount(grid.blocks[0]), grid.blocks[1], grid.blocks[2]),
        .blockDim = dim3(grid.threads, grid.layers[0], grid.layers[1]),
        .dynamicSmemBytes = static_cast<size_t>(grid.sharedBytes),
        .stream = m_device.stream(),
        .numAttrs = m_device.overlapsLaunches() ? 1U : 0U};
    return [kernel, shape, args](int copy) {
        cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
        overlap.val.programmaticStreamSerializationAllowed = 1;
        cudaLaunchConfig_t config = shape;
        config.attrs = &overlap;
        std::array<void*, 2> arguments{args.get(), &copy};
        check(cudaLaunchKernelExC(&config, kernel, arguments.data()));
    };
}

bool Program::mayRearrange(const OpscopeTensor& weights) const {
    const OpscopeTensor& owner = m_job.tensors[ownerOf(weights)];
    return m_job.modelWeights != 0 && owner.isWeight != 0 && owner.isWritten == 0;
}

void Program::addRearrangement(const Step& step, bool isOnce) {
    if (!isOnce) {
        add(step);
        return;
    }
    m_device.host().describe("weights", "tiles");
    for (int copy = 0; copy < m_job.copies; ++copy) {
        step(copy);
    }
    check(cudaStreamSynchronize(m_device.stream()));
}

void Program::choose(const std::vector<Variant>& variants) {
    if (m_variantNames.empty()) {
        for (const Variant& variant : variants) {
            if (std::ranges::find(m_variantNames, variant.name) == m_variantNames.end()) {
                m_variantNames.push_back(variant.name);
            }
        }
    }
    const auto named =
        std::ranges::find(variants, m_job.variant != nullptr ? m_job.variant : "", &Variant::name);
    (named != variants.end() ? *named : variants.front()).add();
}

void Program::enqueue(int copy) const {
    for (const Step& step : m_steps) {
        step(copy);
    }
}

void Program::readBack() {
    const int32_t owner = ownerOf(tensorsOf(m_job).back());
    const OpscopeTensor& tensor = m_job.tensors[owner];
    if (tensor.isWritten != 0) {
        constexpr size_t guard = OPSCOPE_GUARD_BYTES;
        check(cudaMemcpy(static_cast<std::byte*>(tensor.data) - guard, mirrorOf(owner).data - guard,
                         tensor.bytes + 2 * guard, cudaMemcpyDeviceToHost));
    }
}

} // namespace opscope::cuda
