/* A whole plugin: one kernel, for ADD on contiguous f32 tensors of one shape.
 *
 *   cc -O3 -march=native -shared -fPIC -I PREFIX/include add_plugin.c -o add.so
 *   opscope compare builtin add.so --threads 1 --case 'ADD(type=f32,ne=[4096,32,1,1])' */
#include <opscope_plugin.h>
#include <string.h>

static const OpscopeHost* host;

static OpscopeStatus openDevice(const OpscopeHost* given, const OpscopeOpen* request,
                                OpscopeDevice* device) {
    host = given;
    if (request->backend[0] != '\0' && strcmp(request->backend, "cpu") != 0) {
        host->explain("it runs on the CPU only");
        return OPSCOPE_UNSUPPORTED;
    }
    device->isCpu = 1;
    return OPSCOPE_OK;
}

static OpscopeStatus prepare(void* device, const OpscopeJob* job, void** prepared) {
    (void)device;
    const OpscopeTensor* t = job->tensors;
    if (job->tensorCount != 3 || strcmp(t[2].op, "ADD") != 0 || strcmp(t[0].type, "f32") != 0 ||
        strcmp(t[1].type, "f32") != 0 || memcmp(t[0].ne, t[1].ne, sizeof t[0].ne) != 0) {
        host->explain("it only adds two f32 tensors of one shape");
        return OPSCOPE_UNSUPPORTED;
    }
    *prepared = (void*)t;
    return OPSCOPE_OK;
}

static OpscopeStatus run(void* prepared, int32_t firstCopy, int32_t repetitions) {
    (void)firstCopy; /* ADD has no weights, and so no ring. */
    const OpscopeTensor* t = prepared;
    const float* a = t[0].data;
    const float* b = t[1].data;
    float* sum = t[2].data;
    for (int32_t repetition = 0; repetition < repetitions; ++repetition) {
        for (uint64_t i = 0; i < t[2].bytes / sizeof(float); ++i) {
            sum[i] = a[i] + b[i];
        }
        /* Without this, the compiler may see that one repetition is enough. */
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
