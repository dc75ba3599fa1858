#include "runner.h"

#include "kernels/reference/reference.h"
#include "loaded_plugin.h"

#include <cstring>
#include <dlfcn.h>
#include <filesystem>

namespace opscope::test {
namespace {

Outcome current;

struct CudaDevice {
    CudaDevice() {
        static constexpr OpscopeHost host{
            [](const char* text) { current.failure = text; },
            [](const char* key, const char* value) { current.facts[key] = value; }};
        // Found from the program, so that a build can be copied to the machine that has the GPU.
        const auto file =
            std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/opscope/cuda.so";
        void* library = dlopen(file.c_str(), RTLD_NOW);
        if (library == nullptr) {
            throw std::runtime_error(dlerror());
        }
        plugin = reinterpret_cast<decltype(&opscopePlugin)>(dlsym(library, "opscopePlugin"))();
        const OpscopeOpen request{"", "cuda", 1};
        if (plugin->open(&host, &request, &device) != OPSCOPE_OK) {
            throw std::runtime_error(current.failure);
        }
    }

    const OpscopePlugin* plugin;
    OpscopeDevice device{};
};

int copiesFor(const Graph& graph, uint64_t cacheBytes) {
    uint64_t bytes = 0;
    for (const Tensor& tensor : graph.tensors) {
        bytes += tensor.isWeight && tensor.isInput() ? tensor.bytes : 0;
    }
    return bytes == 0 ? 1 : static_cast<int>(std::min<uint64_t>(2 * cacheBytes / bytes + 1, 255));
}

} // namespace

std::vector<Outcome> runOnCuda(const Case& opCase, const RunOptions& options) {
    static const CudaDevice cuda;
    const OpscopePlugin& plugin = *cuda.plugin;
    const HostJob host(lower(opCase), 1, options.modelWeights);
    const auto reference = Reference::compute(host.graph(), host.data(0));
    const Tensor& output = host.graph().output();
    OpscopeJob job = host.job();
    // The result gets guards even where it overwrites an input, and is reset for each variant.
    std::vector tensors(job.tensors, job.tensors + job.tensorCount);
    job.tensors = tensors.data();
    OpscopeTensor& owner = output.viewOf < 0 ? tensors.back() : tensors[output.viewOf];
    const std::string guard(OPSCOPE_GUARD_BYTES, 'g');
    const auto before = guard + std::string(static_cast<char*>(owner.data), owner.bytes) + guard;
    job.copies = options.isTimed ? copiesFor(host.graph(), cuda.device.cacheBytes) : 2;

    std::vector<std::string> names{""};
    std::vector<Outcome> outcomes;
    for (size_t index = 0; index < names.size(); ++index) {
        current = {.variant = names[index]};
        job.variant = names[index].c_str();
        std::string memory = before;
        owner.data = memory.data() + guard.size();
        void* prepared = nullptr;
        if (plugin.prepare(cuda.device.handle, &job, &prepared) == OPSCOPE_OK) {
            // Several evaluations overlap on the device. One that works in place cannot repeat.
            if (plugin.run(prepared, 1, output.viewOf < 0 ? 3 : 1) == OPSCOPE_OK &&
                plugin.readBack(prepared) == OPSCOPE_OK) {
                current.nmse =
                    reference->nmse(static_cast<std::byte*>(owner.data) + output.viewOffset);
                current.hasIntactGuards = memory.starts_with(guard) && memory.ends_with(guard);
            }
            if (options.isTimed) {
                plugin.inspect(prepared, 0, (48 / job.copies + 1) * job.copies);
            }
            for (auto name = plugin.variants(prepared); index == 0 && *name != nullptr; ++name) {
                if (current.variant.empty()) {
                    current.variant = *name;
                } else if (std::strstr(*name, options.variants.c_str()) != nullptr) {
                    names.emplace_back(*name);
                }
            }
            plugin.release(prepared);
        }
        outcomes.push_back(current);
    }
    return outcomes;
}

} // namespace opscope::test
