#include "kernels/plugin/backend_name.h"
#include "kernels/plugin/refusal.h"
#include "kernels/vulkan/plugin/ops/ops.h"
#include "kernels/vulkan/plugin/prepared_job.h"

#include <unistd.h>

namespace opscope::vulkan {
namespace {

struct Opened {
    const OpscopeHost& host;
    Device device;
};

using AddOp = void (*)(Builder&, const OpscopeTensor&);

/// Null for RMS_NORM, which may take the next op with it.
AddOp adderOf(std::string_view op) {
    static const std::map<std::string_view, AddOp> adders{
        {"MUL_MAT", addProduct}, {"MUL_MAT_ID", addProduct},
        {"GET_ROWS", addMove},   {"CPY", addMove},
        {"CONT", addMove},       {"DUP", addMove},
        {"RMS_NORM", nullptr},   {"SOFT_MAX", addSoftMax},
        {"ROPE", addRope},       {"FLASH_ATTN_EXT", addAttention}};
    if (const auto found = adders.find(op); found != adders.end()) {
        return found->second;
    }
    requireSupport(isElementOp(op), "no built-in kernel for " + std::string(op));
    return addElementOp;
}

Program programOf(const Opened& opened, const OpscopeJob& job) {
    Builder builder(opened.device, job);
    if (isProbe(job)) {
        opened.host.describe("work", std::to_string(addPeak(builder, *job.tensors)).c_str());
        return builder.finish();
    }
    // An unknown op is refused before anything is uploaded.
    std::map<int32_t, AddOp> adders;
    for (int32_t index = 0; index < job.tensorCount; ++index) {
        const OpscopeTensor& tensor = job.tensors[index];
        if (needsWork(tensor.op) && Operand::like(tensor).values() > 0) {
            adders[index] = adderOf(tensor.op);
        }
    }
    const OpscopeTensor* fused = nullptr;
    for (const auto& [index, add] : adders) {
        if (add == nullptr) {
            fused = scalingOf(job, index);
            addRmsNorm(builder, job.tensors[index], fused);
        } else if (&job.tensors[index] != fused) {
            add(builder, job.tensors[index]);
        }
    }
    return builder.finish();
}

void describe(const OpscopeHost& host, const Adapter& adapter, const std::string& prefix) {
    host.describe((prefix + "device").c_str(), adapter.properties.deviceName);
    if (!adapter.pciBus.empty()) {
        host.describe((prefix + "pci bus").c_str(), adapter.pciBus.c_str());
    }
    if (adapter.problem.empty()) {
        host.describe((prefix + "features").c_str(), adapter.features().c_str());
        host.describe((prefix.empty() ? "vulkan driver" : prefix + "driver").c_str(),
                      adapter.driver.c_str());
    } else {
        host.describe((prefix + "problem").c_str(), adapter.problem.c_str());
    }
}

OpscopeStatus open(const OpscopeHost* host, const OpscopeOpen* request, OpscopeDevice* device) {
    return guarded(*host, [&] {
        const std::string wanted = request->backend;
        const auto adapters = findAdapters();
        for (size_t index = 0; index < adapters.size(); ++index) {
            const Adapter& adapter = adapters[index];
            const std::string name = canonicalBackend("vulkan:" + std::to_string(index));
            if (wanted.empty()) {
                describe(*host, adapter, name + " ");
            } else if (wanted == name) {
                requireSupport(adapter.problem.empty(),
                               adapter.properties.deviceName + (": " + adapter.problem));
                describe(*host, adapter, "");
                if (adapter.isSoftware()) {
                    device->cacheBytes = std::max(0L, sysconf(_SC_LEVEL3_CACHE_SIZE));
                }
                // The interface has no close, and a driver may be gone before static objects are.
                device->handle = new Opened{*host, Device(adapter)};
                return;
            }
        }
        requireSupport(wanted.empty(), "it has no device " + wanted + "; Vulkan lists " +
                                           std::to_string(adapters.size()));
    });
}

OpscopeStatus prepare(void* handle, const OpscopeJob* job, void** prepared) {
    const auto& opened = *static_cast<Opened*>(handle);
    return guarded(opened.host, [&] {
        *prepared = new PreparedJob(opened.host, opened.device, programOf(opened, *job));
    });
}

template <auto method, class... Arguments>
OpscopeStatus call(void* prepared, Arguments... arguments) {
    auto& job = *static_cast<PreparedJob*>(prepared);
    return guarded(job.host(), [&] { (job.*method)(arguments...); });
}

} // namespace
} // namespace opscope::vulkan

const OpscopePlugin* opscopePlugin() {
    using namespace opscope::vulkan;
    static constexpr OpscopePlugin plugin{
        .abiVersion = OPSCOPE_ABI_VERSION,
        .open = opscope::vulkan::open,
        .prepare = prepare,
        .stage = call<&PreparedJob::stage>,
        .run = call<&PreparedJob::run>,
        .readBack = call<&PreparedJob::readBack>,
        .release = [](void* prepared) { delete static_cast<PreparedJob*>(prepared); },
        .inspect = call<&PreparedJob::inspect>,
        .variants = [](void* prepared) { return static_cast<PreparedJob*>(prepared)->variants(); }};
    return &plugin;
}
