#include "kernels/cuda/ops/ops.h"

namespace opscope::cuda {
namespace {

void addOp(Program& program, const OpscopeTensor& op) {
    constexpr std::pair<std::string_view, void (*)(Program&, const OpscopeTensor&)> adders[] = {
        {"MUL_MAT", addProduct},
        {"MUL_MAT_ID", addProduct},
        {"MUL_MAT_W4A16", addW4a16},
        {"GET_ROWS", addGetRows},
        {"CPY", addCopy},
        {"CONT", addCopy},
        {"DUP", addCopy},
        {"SOFT_MAX", addSoftMax},
        {"ROPE", addRope},
        {"FLASH_ATTN_EXT", addAttention},
        {"PEAK_READ", addPeakRead},
        {"PEAK_MULTIPLY", addPeakMultiply}};
    for (const auto& [name, add] : adders) {
        if (name == op.op) {
            return add(program, op);
        }
    }
    requireSupport(addElementOp(program, op), std::string("no built-in kernel for ") + op.op);
}

} // namespace

void addGraph(Program& program) {
    const OpscopeJob& job = program.job();
    const OpscopeTensor* fused = nullptr;
    for (int32_t index = 0; index < job.tensorCount; ++index) {
        const OpscopeTensor& op = job.tensors[index];
        if (!needsWork(op.op) || &op == fused) {
            continue;
        }
        requireSupport(std::ranges::min(op.ne) > 0, "no kernel writes an empty tensor");
        if (op.op == std::string_view("RMS_NORM")) {
            fused = scalingOf(job, index);
            addRmsNorm(program, op, fused);
        } else {
            addOp(program, op);
        }
    }
}

} // namespace opscope::cuda
