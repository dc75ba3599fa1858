/* The one source file of the repository that make_repository.sh generates. It adds two vectors
 * PASSES times, and each commit has its own VERSION, so that no two builds are the same file. */
#include "opscope_plugin.h"
#include "settings.h"

static OpscopeStatus openDevice(const OpscopeHost* host, const OpscopeOpen* request,
                                OpscopeDevice* device) {
    (void)request;
    host->describe("version", VERSION);
    device->isCpu = 1;
    return OPSCOPE_OK;
}

static OpscopeStatus prepare(void* device, const OpscopeJob* job, void** prepared) {
    (void)device;
    *prepared = (void*)job->tensors;
    return OPSCOPE_OK;
}

static OpscopeStatus run(void* prepared, int32_t firstCopy, int32_t repetitions) {
    (void)firstCopy;
    const OpscopeTensor* tensors = prepared;
    const float* a = tensors[0].data;
    const float* b = tensors[1].data;
    float* sum = tensors[2].data;
    for (int32_t pass = 0; pass < repetitions * PASSES; ++pass) {
        for (uint64_t i = 0; i < tensors[2].bytes / sizeof(float); ++i) {
            sum[i] = a[i] + b[i] + ERROR;
        }
        __asm__ volatile("" ::: "memory");
    }
    return OPSCOPE_OK;
}

static void release(void* prepared) { (void)prepared; }

const OpscopePlugin* opscopePlugin(void) {
    static const OpscopePlugin plugin = {.abiVersion = OPSCOPE_ABI_VERSION,
                                         .open = openDevice,
                                         .prepare = prepare,
                                         .run = run,
                                         .release = release};
    return &plugin;
}
