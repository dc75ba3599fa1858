/* The C interface through which opscope runs every build. See docs/plugins.md.
 *
 * A plugin is a shared library that exports opscopePlugin(). It runs in a worker process, on one
 * device, and every call comes from the same thread. It may crash: that costs one result. */
#ifndef OPSCOPE_PLUGIN_H
#define OPSCOPE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OPSCOPE_ABI_VERSION 1
/* The memory of the graph's output has this many guard bytes before and after it. */
#define OPSCOPE_GUARD_BYTES 4096

typedef enum OpscopeStatus {
    OPSCOPE_OK = 0,
    OPSCOPE_UNSUPPORTED = 1, /* open: no such device. prepare: this graph cannot run here. */
    OPSCOPE_BAD_BUILD = 2,   /* open: the user must point to something else. */
    OPSCOPE_FAILED = 3
} OpscopeStatus;

/* Strings are copied during the call. Valid until the process ends. */
typedef struct OpscopeHost {
    /* Says why the current call is about to return something other than OPSCOPE_OK. */
    void (*explain)(const char* reason);
    /* Records a fact about the build (during open) or about the result (during later calls). */
    void (*describe)(const char* key, const char* value);
} OpscopeHost;

typedef struct OpscopeOpen {
    const char* build;   /* The folder that the ggml plugin drives; empty for other plugins. */
    const char* backend; /* "cpu", "cuda:1", ...; empty to describe all devices and open none. */
    int32_t threads;
} OpscopeOpen;

/* The plugin fills this in during open. */
typedef struct OpscopeDevice {
    void* handle;
    int32_t isCpu;       /* Whether the thread count applies, and the threads are to be pinned. */
    uint64_t cacheBytes; /* The last-level cache of a device other than the CPU; 0 if unknown. */
} OpscopeDevice;

typedef struct OpscopeParam {
    const char* name;
    const double* values;
    int32_t count;
} OpscopeParam;

/* Names, shapes and strides follow ggml: ne[0] is the innermost size, and nb is in bytes. */
typedef struct OpscopeTensor {
    const char* op;   /* "MUL_MAT", "VIEW", ...; empty for an input. */
    const char* type; /* "f32", "q4_K", ... */
    int64_t ne[4];
    uint64_t nb[4];
    const int32_t* sources; /* Earlier tensors; -1 for an optional source that is absent. */
    int32_t sourceCount;
    const OpscopeParam* params;
    int32_t paramCount;
    int32_t viewOf; /* The tensor that owns this one's memory, or -1 if it owns it itself. */
    uint64_t viewOffset;
    int32_t isWeight;  /* An input that a model would load once. */
    int32_t isWritten; /* Some op writes this memory. All other memory is read-only. */
    /* Host memory, 64-byte aligned where viewOf is -1, and valid until release. A CPU plugin works
     * in place. Another device mirrors it during prepare. */
    void* data;
    uint64_t bytes;
    /* Copy c of the ring starts at data + c * copyStride. Only weights and their views have a
     * stride other than 0. A private ring may repeat copy 0 throughout, and a device other than the
     * CPU must make one: it is given a single copy, with a stride of 0. */
    uint64_t copyStride;
} OpscopeTensor;

typedef struct OpscopeJob {
    const OpscopeTensor* tensors; /* In order of evaluation. The last one is the output. */
    int32_t tensorCount;
    int32_t copies;       /* How many copies of the weights the ring has. */
    int32_t isCold;       /* Repetitions must not reuse work on activations, as in a model. */
    int32_t modelWeights; /* Weights may be rearranged during prepare, as a model loader would. */
    const char* variant;  /* One that `variants` named, or empty for the plugin's own choice. */
} OpscopeJob;

typedef struct OpscopePlugin {
    uint32_t abiVersion;
    OpscopeStatus (*open)(const OpscopeHost* host, const OpscopeOpen* request,
                          OpscopeDevice* device);
    /* Untimed. Must not write host memory of the job, which stays valid until release. */
    OpscopeStatus (*prepare)(void* device, const OpscopeJob* job, void** prepared);
    /* Untimed and optional: announces the arguments of the next run. */
    OpscopeStatus (*stage)(void* prepared, int32_t firstCopy, int32_t repetitions);
    /* Timed. Evaluates the whole graph `repetitions` times, repetition r on copy
     * (firstCopy + r) % copies, and returns once the device is idle. */
    OpscopeStatus (*run)(void* prepared, int32_t firstCopy, int32_t repetitions);
    /* Optional for a plugin that works in place: copies the memory that holds the output, with its
     * guard bytes, back to the host. */
    OpscopeStatus (*readBack)(void* prepared);
    void (*release)(void* prepared);
    /* Untimed and optional: runs as `run` does, and describes what the host's clock cannot see,
     * such as the device's own time and the kernels that ran. */
    OpscopeStatus (*inspect)(void* prepared, int32_t firstCopy, int32_t repetitions);
    /* Optional: the names of the ways in which this job can run, ending with a null pointer. The
     * first is the plugin's own choice. Valid until release. */
    const char* const* (*variants)(void* prepared);
} OpscopePlugin;

__attribute__((visibility("default"))) const OpscopePlugin* opscopePlugin(void);

#ifdef __cplusplus
}
#endif

#endif
