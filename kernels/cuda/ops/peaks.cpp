#include "kernels/cuda/device/peaks.h"

#include "kernels/cuda/ops/ops.h"

namespace opscope::cuda {
namespace {

void describeWork(const Program& program, int64_t work) {
    program.device().host().describe("work", std::to_string(work).c_str());
}

} // namespace

void addPeakRead(Program& program, const OpscopeTensor& op) {
    constexpr int64_t leastBytes = int64_t{2} << 30;
    const auto bytes = static_cast<int64_t>(paramValue(op, "bytes"));
    requireSupport(bytes >= 16 && bytes % 16 == 0, "bytes must be a multiple of 16");
    const Operand memory = program.scratch("i8", {asCount(bytes), 1, 1, 1});
    check(cudaMemset(memory.data, 0x5a, bytes));
    const int rounds = asCount(divideUp(leastBytes, bytes));
    const int64_t resident =
        program.device().properties().maxThreadsPerMultiProcessor / kPeakThreads;
    program.add(peakReadKernel(), {{resident * program.multiprocessors(), 1, 1}, kPeakThreads},
                {memory.data, bytes, rounds});
    describeWork(program, rounds * bytes);
}

void addPeakMultiply(Program& program, const OpscopeTensor& op) {
    constexpr int rounds = 512;
    const std::string_view type = op.type;
    requireSupport(type == "f32" || type == "f16" || type == "i8", "it has no such arithmetic");
    const Operand sink = program.scratch(type, {4, 1, 1, 1});
    const PeakMultiplier multiplier = peakMultiplier(sink.view().type);
    const int64_t blocks = 2 * program.multiprocessors();
    program.add(multiplier.kernel, {{blocks, 1, 1}, kPeakThreads}, {sink.data, 0, rounds});
    describeWork(program, 2 * blocks * kPeakThreads * rounds * multiplier.multiplications);
}

} // namespace opscope::cuda
