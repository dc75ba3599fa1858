#include "kernels/cuda/ops/ops.h"
#include "kernels/cuda/runtime/replay.h"
#include "kernels/plugin/refusal.h"
#include "kernels/trace/tracer.h"

#include <fmt/core.h>

namespace opscope::cuda {
namespace {

const OpscopeHost* theHost = nullptr;

class Prepared {
public:
    Prepared(Device& device, const OpscopeJob& job) : m_program(device, job) {
        addGraph(m_program);
        for (const std::string& name : m_program.variantNames()) {
            m_variants.push_back(name.c_str());
        }
        m_variants.push_back(nullptr);
        if (job.variant != nullptr && *job.variant != '\0') {
            requireSupport(std::ranges::count(m_program.variantNames(), job.variant) > 0,
                           fmt::format("it has no variant '{}'", job.variant));
        }
    }

    const Replay& batch(int firstCopy, int repetitions) {
        if (!m_replay || !m_replay->holds(firstCopy, repetitions)) {
            m_replay.emplace(m_program, firstCopy, repetitions);
        }
        return *m_replay;
    }

    void inspect(int firstCopy, int repetitions) {
        const Replay& replay = batch(firstCopy, repetitions);
        theHost->describe("device time (us)", fmt::format("{:.5g}", replay.deviceTimeUs()).c_str());
        if (m_variants.front() != nullptr) {
            const char* chosen = m_program.job().variant;
            theHost->describe("variant",
                              chosen != nullptr && *chosen != '\0' ? chosen : m_variants.front());
        }
        traceKernels(*theHost, "device time by CUPTI (us)", repetitions, [&] { replay.run(); });
    }

    void readBack() { m_program.readBack(); }
    const char* const* variants() const { return m_variants.data(); }

private:
    Program m_program;
    std::optional<Replay> m_replay;
    std::vector<const char*> m_variants;
};

Prepared& jobOf(void* prepared) { return *static_cast<Prepared*>(prepared); }

OpscopeStatus open(const OpscopeHost* host, const OpscopeOpen* request, OpscopeDevice* opened) {
    theHost = host;
    return guarded(*host, [&] {
        if (*request->backend == '\0') {
            describeAllDevices(*host);
            return;
        }
        auto* device = new Device(*host, request->backend);
        *opened = {.handle = device,
                   .cacheBytes = static_cast<uint64_t>(device->properties().l2CacheSize)};
    });
}

constexpr OpscopePlugin plugin{
    .abiVersion = OPSCOPE_ABI_VERSION,
    .open = open,
    .prepare =
        [](void* device, const OpscopeJob* job, void** prepared) {
            return guarded(*theHost,
                           [&] { *prepared = new Prepared(*static_cast<Device*>(device), *job); });
        },
    .stage =
        [](void* job, int32_t firstCopy, int32_t repetitions) {
            return guarded(*theHost, [&] { jobOf(job).batch(firstCopy, repetitions); });
        },
    .run =
        [](void* job, int32_t firstCopy, int32_t repetitions) {
            return guarded(*theHost, [&] { jobOf(job).batch(firstCopy, repetitions).run(); });
        },
    .readBack = [](void* job) { return guarded(*theHost, [&] { jobOf(job).readBack(); }); },
    .release = [](void* job) { delete &jobOf(job); },
    .inspect =
        [](void* job, int32_t firstCopy, int32_t repetitions) {
            return guarded(*theHost, [&] { jobOf(job).inspect(firstCopy, repetitions); });
        },
    .variants = [](void* job) { return jobOf(job).variants(); },
};

} // namespace
} // namespace opscope::cuda

const OpscopePlugin* opscopePlugin() { return &opscope::cuda::plugin; }
