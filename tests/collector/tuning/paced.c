/* Adds two f32 tensors. PACED_VARIANTS names its variants, with spaces between them. Each takes as
 * many microseconds as its name starts with, and misbehaves if the name says "wrong" or "crash". */
#include "kernels/plugin/opscope_plugin.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char* names[32];

static double nowUs(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static OpscopeStatus openDevice(const OpscopeHost* host, const OpscopeOpen* request,
                                OpscopeDevice* device) {
    (void)host;
    (void)request;
    names[0] = strtok(getenv("PACED_VARIANTS"), " ");
    for (int i = 1; names[i - 1] != NULL; ++i) {
        names[i] = strtok(NULL, " ");
    }
    device->isCpu = 1;
    return OPSCOPE_OK;
}

static OpscopeStatus prepare(void* device, const OpscopeJob* job, void** prepared) {
    (void)device;
    *prepared = (void*)job;
    return OPSCOPE_OK;
}

static OpscopeStatus run(void* prepared, int32_t firstCopy, int32_t repetitions) {
    (void)firstCopy;
    const OpscopeJob* job = prepared;
    const OpscopeTensor* t = job->tensors;
    const char* name = *job->variant != '\0' ? job->variant : names[0];
    const double end = nowUs() + repetitions * strtod(name, NULL);
    if (strstr(name, "crash") != NULL) {
        raise(SIGKILL);
    }
    const float error = strstr(name, "wrong") != NULL ? 1 : 0;
    for (int64_t i = 0; i < t[2].ne[0]; ++i) {
        ((float*)t[2].data)[i] = ((float*)t[0].data)[i] + ((float*)t[1].data)[i] + error;
    }
    while (nowUs() < end) {
    }
    return OPSCOPE_OK;
}

static void release(void* prepared) { (void)prepared; }

static const char* const* variants(void* prepared) {
    (void)prepared;
    return names;
}

const OpscopePlugin* opscopePlugin(void) {
    static const OpscopePlugin plugin = {
        OPSCOPE_ABI_VERSION, openDevice,         prepare,
        .run = run,          .release = release, .variants = variants};
    return &plugin;
}
