#include "loaded_plugin.h"

#include "kernels/reference/inputs.h"
#include "tests/support/paths.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>

namespace opscope::test {
namespace {

/// Every float type reads this as NaN.
constexpr int kPoison = 0xff;

std::shared_ptr<std::byte> allocate(size_t bytes) {
    constexpr std::align_val_t alignment{64};
    auto* memory = static_cast<std::byte*>(operator new(bytes, alignment));
    std::memset(memory, kPoison, bytes);
    return {memory, [](std::byte* freed) { operator delete(freed, alignment); }};
}

} // namespace

HostJob::HostJob(Graph graph, int copies, bool modelWeights)
    : m_graph(std::move(graph)), m_params(m_graph.tensors.size()) {
    for (size_t index = 0; index < m_graph.tensors.size(); ++index) {
        const Tensor& tensor = m_graph.tensors[index];
        for (const Param& param : tensor.params) {
            m_params[index].push_back({param.name.c_str(), param.values.data(),
                                       static_cast<int32_t>(param.values.size())});
        }
        OpscopeTensor described{.op = tensor.op.c_str(),
                                .type = tensor.type.c_str(),
                                .sources = tensor.sources.data(),
                                .sourceCount = static_cast<int32_t>(tensor.sources.size()),
                                .params = m_params[index].data(),
                                .paramCount = static_cast<int32_t>(tensor.params.size()),
                                .viewOf = tensor.viewOf,
                                .viewOffset = tensor.viewOffset,
                                .isWeight = tensor.isWeight,
                                .bytes = tensor.bytes};
        std::ranges::copy(tensor.ne, described.ne);
        std::ranges::copy(tensor.nb, described.nb);
        if (tensor.viewOf >= 0) {
            OpscopeTensor& owner = m_tensors[tensor.viewOf];
            owner.isWritten |= !tensor.isView();
            described.data = static_cast<std::byte*>(owner.data) + tensor.viewOffset;
            described.copyStride = owner.copyStride;
        } else if (tensor.isInput()) {
            // No slack, so that the sanitizer sees a read past the end.
            const size_t bytes = tensor.bytes * (tensor.isWeight ? copies : 1);
            described.data = m_memory.emplace_back(allocate(bytes)).get();
            described.copyStride = tensor.isWeight ? tensor.bytes : 0;
            fillInput(m_graph, index, {m_memory.back().get(), bytes});
        } else {
            constexpr size_t guard = OPSCOPE_GUARD_BYTES;
            std::byte* memory = m_memory.emplace_back(allocate(tensor.bytes + 2 * guard)).get();
            m_guards.insert(m_guards.end(), {memory, memory + guard + tensor.bytes});
            described.data = memory + guard;
            described.isWritten = 1;
        }
        m_tensors.push_back(described);
    }
    m_job = {m_tensors.data(), static_cast<int32_t>(m_tensors.size()), copies, 1, modelWeights};
}

std::vector<const std::byte*> HostJob::data(int copy) const {
    std::vector<const std::byte*> pointers;
    pointers.reserve(m_tensors.size());
    for (const OpscopeTensor& tensor : m_tensors) {
        pointers.push_back(static_cast<const std::byte*>(tensor.data) + copy * tensor.copyStride);
    }
    return pointers;
}

bool HostJob::hasIntactGuards() const {
    static const auto intact = allocate(OPSCOPE_GUARD_BYTES);
    return std::ranges::all_of(m_guards, [](const std::byte* guard) {
        return std::memcmp(guard, intact.get(), OPSCOPE_GUARD_BYTES) == 0;
    });
}

CpuDevice::CpuDevice(const std::string& instructionSet, int threads, const char* backend) {
    static constexpr OpscopeHost host{
        [](const char* text) { reason = text; },
        [](const char* key, const char* value) { facts[key] = value; }};
    static void* const library = dlopen((binaryDir() / "lib/opscope/cpu.so").c_str(), RTLD_NOW);
    if (library == nullptr) {
        throw std::runtime_error(dlerror());
    }
    plugin = reinterpret_cast<decltype(&opscopePlugin)>(dlsym(library, "opscopePlugin"))();
    setenv("OPSCOPE_CPU_ISA", instructionSet.c_str(), 1);
    const OpscopeOpen request{"", backend, threads};
    status = plugin->open(&host, &request, &device);
    unsetenv("OPSCOPE_CPU_ISA");
}

} // namespace opscope::test
