/* A plugin with variants: f32 MUL_MAT for one column, on 1, 2, 4 or 8 rows at a time.
 *
 *   cc -O3 -march=native -shared -fPIC -I PREFIX/include variants_plugin.c -o rows.so
 *   opscope tune rows.so --threads 1 --case 'MUL_MAT(type_a=f32,m={64,4096},n=1,k={64,4096})' */
#include <opscope_plugin.h>
#include <string.h>

typedef float Floats __attribute__((vector_size(16), aligned(4), may_alias));

/* `rows` is a constant in each caller, as a template argument would be. */
__attribute__((always_inline)) static inline void
multiply(int rows, const Floats* a, const Floats* b, float* out, int64_t m, int64_t vectors) {
    for (int64_t first = 0; first < m; first += rows) {
        Floats sums[8] = {{0}};
        for (int64_t i = 0; i < vectors; ++i) {
            for (int row = 0; row < rows; ++row) {
                sums[row] += a[(first + row) * vectors + i] * b[i];
            }
        }
        for (int row = 0; row < rows; ++row) {
            const Floats s = sums[row];
            out[first + row] = s[0] + s[1] + s[2] + s[3];
        }
    }
}

#define KERNEL(rows)                                                                               \
    static void multiply##rows(const void* a, const void* b, float* out, int64_t m, int64_t k) {   \
        multiply(rows, a, b, out, m, k / 4);                                                       \
    }
KERNEL(1)
KERNEL(2)
KERNEL(4)
KERNEL(8)

/* The first is the default. */
static const char* const names[] = {"rows=1", "rows=2", "rows=4", "rows=8", NULL};
static __typeof__(&multiply1) kernels[] = {multiply1, multiply2, multiply4, multiply8}, chosen;
static const OpscopeHost* host;

static OpscopeStatus openDevice(const OpscopeHost* given, const OpscopeOpen* request,
                                OpscopeDevice* device) {
    host = given;
    device->isCpu = 1;
    host->explain("it runs on the CPU only");
    return !*request->backend || !strcmp(request->backend, "cpu") ? OPSCOPE_OK
                                                                  : OPSCOPE_UNSUPPORTED;
}

static OpscopeStatus prepare(void* device, const OpscopeJob* job, void** prepared) {
    (void)device;
    const OpscopeTensor* t = job->tensors;
    if (job->tensorCount != 3 || strcmp(t[2].op, "MUL_MAT") != 0 || strcmp(t[0].type, "f32") != 0 ||
        strcmp(t[1].type, "f32") != 0 || t[2].bytes != (uint64_t)t[0].ne[1] * sizeof(float) ||
        t[0].ne[0] % 8 != 0 || t[0].ne[1] % 8 != 0) {
        host->explain("it only multiplies f32 by one column, with m and k multiples of 8");
        return OPSCOPE_UNSUPPORTED;
    }
    chosen = kernels[0];
    for (int i = 0; names[i] != NULL; ++i) {
        chosen = strcmp(job->variant, names[i]) == 0 ? kernels[i] : chosen;
    }
    *prepared = (void*)job;
    return OPSCOPE_OK;
}

static OpscopeStatus run(void* prepared, int32_t firstCopy, int32_t repetitions) {
    const OpscopeJob* job = prepared;
    const OpscopeTensor* t = job->tensors;
    for (int32_t i = 0; i < repetitions; ++i) {
        /* Each repetition takes the next copy of the weights, which is not in the cache. */
        const char* weights = (char*)t[0].data + (firstCopy + i) % job->copies * t[0].copyStride;
        chosen(weights, t[1].data, t[2].data, t[0].ne[1], t[0].ne[0]);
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
