#include "kernels/cpu/instruction_sets.h"
#include "kernels/cpu/ops/peaks.h"
#include "kernels/plugin/graph_walk.h"

namespace opscope::cpu {
namespace {

struct Device {
    const OpscopeHost* host;
    Kernels kernels;
    Pool pool;
};

struct Prepared {
    const OpscopeHost* host;
    int copies;
    std::vector<TaskPointer> tasks;
};

TaskPointer makeTask(const Node& node) {
    constexpr std::pair<std::string_view, TaskPointer (*)(const Node&)> makers[] = {
        {"MUL_MAT", makeProductTask},
        {"MUL_MAT_ID", makeProductTask},
        {"GET_ROWS", makeGetRowsTask},
        {"CPY", makeCopyTask},
        {"CONT", makeCopyTask},
        {"DUP", makeCopyTask},
        {"SOFT_MAX", makeSoftMaxTask},
        {"ROPE", makeRopeTask},
        {"FLASH_ATTN_EXT", makeAttentionTask}};
    for (const auto& [op, make] : makers) {
        if (op == node.tensor.op) {
            return make(node);
        }
    }
    for (const ElementKernel& kernel : node.kernels.elementOps) {
        if (kernel.op == node.tensor.op) {
            return makeElementTask(node, kernel);
        }
    }
    throw Refusal(OPSCOPE_UNSUPPORTED, std::string("no built-in kernel for ") + node.tensor.op);
}

std::vector<TaskPointer> makeTasks(Device& device, const OpscopeJob& job) {
    const auto nodeOf = [&](const OpscopeTensor& tensor) {
        return Node{job, tensor, device.kernels, device.pool};
    };
    std::vector<TaskPointer> tasks;
    if (isProbe(job)) {
        Probe probe = makeProbe(nodeOf(job.tensors[0]));
        device.host->describe("work", std::to_string(probe.work).c_str());
        tasks.push_back(std::move(probe.task));
        return tasks;
    }
    const OpscopeTensor* fused = nullptr;
    for (int32_t index = 0; index < job.tensorCount; ++index) {
        const OpscopeTensor& tensor = job.tensors[index];
        if (tensor.op == std::string_view("RMS_NORM")) {
            fused = scalingOf(job, index);
            const Node last = nodeOf(fused != nullptr ? *fused : tensor);
            tasks.push_back(makeRmsNormTask(nodeOf(tensor), fused != nullptr ? &last : nullptr));
        } else if (needsWork(tensor.op) && &tensor != fused) {
            tasks.push_back(makeTask(nodeOf(tensor)));
        }
    }
    return tasks;
}

OpscopeStatus open(const OpscopeHost* host, const OpscopeOpen* request, OpscopeDevice* opened) {
    // The interface has no close: devices last until the library goes.
    static std::vector<std::unique_ptr<Device>> devices;
    return guarded(*host, [&] {
        const std::string backend = request->backend;
        if (backend != "cpu" && !backend.empty()) {
            throw Refusal(OPSCOPE_UNSUPPORTED,
                          "the built-in build has no device '" + backend + "'");
        }
        const char* cap = std::getenv("OPSCOPE_CPU_ISA");
        const InstructionSet set = chooseInstructionSet(cap != nullptr ? cap : "");
        host->describe("features", set.features);
        host->describe("device", processorName().c_str());
        if (!backend.empty()) {
            devices.emplace_back(
                new Device{host, set.kernels(), Pool(std::max(1, request->threads))});
            *opened = {.handle = devices.back().get(), .isCpu = 1};
        }
    });
}

OpscopeStatus prepare(void* handle, const OpscopeJob* job, void** prepared) {
    auto& device = *static_cast<Device*>(handle);
    return guarded(*device.host, [&] {
        auto tasks = makeTasks(device, *job);
        *prepared = new Prepared{device.host, job->copies, std::move(tasks)};
    });
}

OpscopeStatus run(void* handle, int32_t firstCopy, int32_t repetitions) {
    const auto& prepared = *static_cast<Prepared*>(handle);
    return guarded(*prepared.host, [&] {
        int copy = firstCopy % prepared.copies;
        for (int32_t repetition = 0; repetition < repetitions; ++repetition) {
            for (const TaskPointer& task : prepared.tasks) {
                task->run(copy);
            }
            copy = copy + 1 < prepared.copies ? copy + 1 : 0;
        }
    });
}

void release(void* prepared) { delete static_cast<Prepared*>(prepared); }

} // namespace
} // namespace opscope::cpu

const OpscopePlugin* opscopePlugin() {
    using namespace opscope;
    static constexpr OpscopePlugin plugin{.abiVersion = OPSCOPE_ABI_VERSION,
                                          .open = cpu::open,
                                          .prepare = cpu::prepare,
                                          .run = cpu::run,
                                          .release = cpu::release};
    return &plugin;
}
