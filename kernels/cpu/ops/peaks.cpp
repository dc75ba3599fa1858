// The loops are assembly, so that no compiler or build type has a say in a ceiling.

#include "kernels/cpu/ops/peaks.h"

#include <cstring>
#include <functional>
#include <sys/syscall.h>
#include <unistd.h>

namespace opscope::cpu {
namespace {

constexpr int64_t kSteps = 100'000;
/// Each thread reads several places in turn, which keeps more lines on their way than one does.
constexpr int64_t kStreams = 4;
constexpr int64_t kStepBytes = 128;

struct MultiplyLoop {
    std::string_view type;
    bool isAvailable;
    int64_t operations; ///< Of one step.
    void (*run)(int64_t steps);
};

/// Reads `bytes` from each of the streams, which follow one another.
using ReadLoop = void (*)(const std::byte* from, int64_t bytes);

#ifdef __x86_64__

#define OPSCOPE_VECTORS                                                                            \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",       \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory"
/// A step does `instruction` for twelve independent registers \r, which start at zero.
#define OPSCOPE_MULTIPLY(instruction, after)                                                       \
    [](int64_t steps) {                                                                            \
        asm volatile(".irp r,0,1,2,3,4,5,6,7,8,9,10,11,14,15; pxor %%xmm\\r, %%xmm\\r; .endr\n"    \
                     "1: .irp r,0,1,2,3,4,5,6,7,8,9,10,11;" instruction "; .endr\n"                \
                     "dec %0; jnz 1b;" after                                                       \
                     : "+r"(steps)::OPSCOPE_VECTORS);                                              \
    }
/// A step does `instruction` for six tiles \r of 16 rows of 64 bytes.
#define OPSCOPE_MULTIPLY_TILES(instruction)                                                        \
    [](int64_t steps) {                                                                            \
        std::array<uint8_t, 64> shapes{1};                                                         \
        for (size_t tile = 0; tile < 8; ++tile) {                                                  \
            shapes[16 + 2 * tile] = 64;                                                            \
            shapes[48 + tile] = 16;                                                                \
        }                                                                                          \
        steps /= 16;                                                                               \
        asm volatile("ldtilecfg %1\n1: .irp r,0,1,2,3,4,5;" instruction                            \
                     " %%tmm6, %%tmm7, %%tmm\\r; .endr\ndec %0; jnz 1b; tilerelease"               \
                     : "+r"(steps)                                                                 \
                     : "m"(shapes)                                                                 \
                     : "cc");                                                                      \
    }
#define OPSCOPE_READ(offsets, move, vector, after)                                                 \
    [](const std::byte* from, int64_t bytes) {                                                     \
        const std::byte* end = from + bytes;                                                       \
        asm volatile("1: .irp o," offsets ";" move " \\o(%0), %%" vector "0;" move                 \
                     " \\o(%0,%1), %%" vector "1;" move " \\o(%0,%1,2), %%" vector "2;" move       \
                     " \\o(%0,%2), %%" vector "3; .endr\nadd $128, %0; cmp %3, %0; jb 1b;" after   \
                     : "+&r"(from)                                                                 \
                     : "r"(bytes), "r"(3 * bytes), "r"(end)                                        \
                     : OPSCOPE_VECTORS);                                                           \
    }

/// Linux lets a process use AMX once it has asked.
bool mayUseTiles() {
    constexpr int requestPermission = 0x1023;
    constexpr int tileData = 18;
    return syscall(SYS_arch_prctl, requestPermission, tileData) == 0;
}

/// The fastest of each type comes first.
std::vector<MultiplyLoop> multiplyLoops() {
    const bool hasTiles = mayUseTiles();
    return {{"f32", __builtin_cpu_supports("avx512f") != 0, 12 * 32,
             OPSCOPE_MULTIPLY("vfmadd231ps %%zmm14, %%zmm15, %%zmm\\r", "vzeroupper")},
            {"f32", __builtin_cpu_supports("fma") != 0, 12 * 16,
             OPSCOPE_MULTIPLY("vfmadd231ps %%ymm14, %%ymm15, %%ymm\\r", "vzeroupper")},
            {"f32", true, 12 * 8,
             OPSCOPE_MULTIPLY(
                 "movaps %%xmm14, %%xmm12; mulps %%xmm15, %%xmm12; addps %%xmm12, %%xmm\\r", "")},
            {"f16", hasTiles, 6 * 2 * 16 * 32, OPSCOPE_MULTIPLY_TILES("tdpbf16ps")},
            {"f16", __builtin_cpu_supports("avx512bf16") != 0, 12 * 64,
             OPSCOPE_MULTIPLY("vdpbf16ps %%zmm14, %%zmm15, %%zmm\\r", "vzeroupper")},
            {"i8", hasTiles, 6 * 2 * 16 * 64, OPSCOPE_MULTIPLY_TILES("tdpbssd")},
            {"i8", __builtin_cpu_supports("avx512vnni") != 0, 12 * 128,
             OPSCOPE_MULTIPLY("vpdpbusd %%zmm14, %%zmm15, %%zmm\\r", "vzeroupper")},
            {"i8", __builtin_cpu_supports("avx2") != 0, 12 * 64,
             OPSCOPE_MULTIPLY(
                 "vpmaddubsw %%ymm14, %%ymm15, %%ymm12; vpaddw %%ymm12, %%ymm\\r, %%ymm\\r",
                 "vzeroupper")}};
}

ReadLoop readLoop() {
    if (__builtin_cpu_supports("avx512f")) {
        return OPSCOPE_READ("0,64", "vmovups", "zmm", "vzeroupper");
    }
    if (__builtin_cpu_supports("avx")) {
        return OPSCOPE_READ("0,32,64,96", "vmovups", "ymm", "vzeroupper");
    }
    return OPSCOPE_READ("0,16,32,48,64,80,96,112", "movups", "xmm", "");
}

#else

std::vector<MultiplyLoop> multiplyLoops() { return {}; }

ReadLoop readLoop() {
    return [](const std::byte* from, int64_t bytes) {
        using Vector [[gnu::vector_size(16)]] = char;
        const auto* vectors = reinterpret_cast<const volatile Vector*>(from);
        for (int64_t i = 0; i < bytes / 16; ++i) {
            for (int64_t stream = 0; stream < kStreams; ++stream) {
                [[maybe_unused]] const Vector read = vectors[stream * bytes / 16 + i];
            }
        }
    };
}

#endif

class ProbeTask : public Task {
public:
    /// `work` is called with the number of each thread's part.
    ProbeTask(const Node& node, std::function<void(int64_t)> work)
        : Task(node), m_work(std::move(work)) {}

    void run(int /*copy*/) override {
        m_pool.share(m_pool.threads(), 1, [this](int /*thread*/, int64_t begin, int64_t end) {
            for (int64_t part = begin; part < end; ++part) {
                m_work(part);
            }
        });
    }

private:
    std::function<void(int64_t)> m_work;
};

Probe readProbe(const Node& node) {
    constexpr int64_t leastBytes = 8 << 20;
    const int threads = node.pool.threads();
    const auto bytes = static_cast<int64_t>(paramValue(node.tensor, "bytes", 1));
    // An odd number of steps keeps the streams in different sets of a cache.
    const int64_t streamBytes = (divideUp(bytes, threads * kStreams * kStepBytes) | 1) * kStepBytes;
    const int64_t partBytes = kStreams * streamBytes;
    const int64_t passes = divideUp(leastBytes, partBytes);
    const auto memory = std::make_shared<Buffer>(partBytes, threads);
    ProbeTask(node, [&](int64_t part) { std::memset(memory->part(part), 1, partBytes); }).run(0);
    const auto read = [=, loop = readLoop()](int64_t part) {
        for (int64_t pass = 0; pass < passes; ++pass) {
            loop(memory->part(part), streamBytes);
        }
    };
    return {std::make_unique<ProbeTask>(node, read), threads * passes * partBytes};
}

} // namespace

Probe makeProbe(const Node& node) {
    if (node.tensor.op == std::string_view("PEAK_READ")) {
        return readProbe(node);
    }
    const auto loops = multiplyLoops();
    const auto found = std::ranges::find_if(loops, [&](const MultiplyLoop& loop) {
        return loop.isAvailable && loop.type == node.tensor.type;
    });
    require(found != loops.end(), "no probe multiplies this type on this processor");
    const auto multiply = [run = found->run](int64_t /*part*/) { run(kSteps); };
    return {std::make_unique<ProbeTask>(node, multiply),
            node.pool.threads() * kSteps * found->operations};
}

} // namespace opscope::cpu
