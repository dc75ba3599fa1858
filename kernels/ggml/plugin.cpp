// The plugin that drives a user's llama.cpp or ggml build.

#include "kernels/ggml/scheduler.h"

namespace opscope::ggml {
namespace {

const OpscopeHost* theHost = nullptr;

PreparedJob& jobOf(void* prepared) { return *static_cast<PreparedJob*>(prepared); }

const OpscopePlugin plugin{
    .abiVersion = OPSCOPE_ABI_VERSION,
    .open =
        [](const OpscopeHost* host, const OpscopeOpen* request, OpscopeDevice* opened) {
            theHost = host;
            return guarded(*host, [&] {
                auto* scheduler = new Scheduler(*host, *request);
                *opened = {scheduler, scheduler->device().isCpu(),
                           scheduler->device().cacheBytes()};
            });
        },
    .prepare =
        [](void* device, const OpscopeJob* job, void** prepared) {
            return guarded(*theHost, [&] {
                *prepared = static_cast<Scheduler*>(device)->prepare(*job).release();
            });
        },
    .stage =
        [](void* prepared, int32_t firstCopy, int32_t repetitions) {
            return guarded(*theHost, [&] { jobOf(prepared).stage(firstCopy, repetitions); });
        },
    .run = [](void* prepared, int32_t,
              int32_t) { return guarded(*theHost, [&] { jobOf(prepared).run(); }); },
    .readBack =
        [](void* prepared) { return guarded(*theHost, [&] { jobOf(prepared).readBack(); }); },
    .release = [](void* prepared) { delete &jobOf(prepared); },
    .inspect = [](void* prepared, int32_t,
                  int32_t) { return guarded(*theHost, [&] { jobOf(prepared).inspect(); }); },
};

} // namespace
} // namespace opscope::ggml

const OpscopePlugin* opscopePlugin() { return &opscope::ggml::plugin; }
