#include "kernels/cuda/ops/product.h"
#include "kernels/cuda/runtime/blas.h"

namespace opscope::cuda {

void addBlasProduct(const Product& product) {
    Program& program = product.program;
    const Operand& given = product.weights;
    const std::string_view type = given.isFloat() ? given.type->name : "f16";
    const auto size = static_cast<int64_t>(findType(type)->blockBytes);
    const bool isMatrix =
        given.isFloat() && given.hasDenseRows() && given.nb[1] >= given.ne[0] * size;
    const Operand weights = isMatrix ? given : converted(program, given, type);
    const Operand inputs = product.inputs.is(type) && product.inputs.isContiguous()
                               ? product.inputs.reshaped(product.inputs.ne)
                               : converted(program, product.inputs, type);
    const Operand out = product.out.reshaped(product.out.ne);

    const int rows = asCount(weights.ne[1]);
    const int depth = asCount(weights.ne[0]);
    const int pitch = asCount(weights.nb[1] / size);
    // Neighbouring batches that share a matrix are more columns of one product.
    const int columns = asCount(out.ne[1] * out.ne[2] / weights.ne[2]);
    const int matrices = asCount(weights.ne[2]);
    const cudaDataType stored = type == "f32"   ? CUDA_R_32F
                                : type == "f16" ? CUDA_R_16F
                                                : CUDA_R_16BF;
    const auto arithmetic = type == "f32" ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    program.add([=, blas = program.device().blas()](int copy) {
        const float one = 1;
        const float zero = 0;
        for (int64_t i3 = 0; i3 < out.ne[3]; ++i3) {
            const auto batchOf = [&](const Operand& tensor) {
                return tensor.data + copy * tensor.copyStride +
                       i3 / (out.ne[3] / tensor.ne[3]) * tensor.nb[3];
            };
            check(cublasGemmStridedBatchedEx(
                blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, columns, depth, &one, batchOf(weights),
                stored, pitch, weights.nb[2] / size, batchOf(inputs), stored, depth,
                int64_t{columns} * depth, &zero, batchOf(out), CUDA_R_32F, rows,
                int64_t{columns} * rows, matrices, arithmetic, CUBLAS_GEMM_DEFAULT));
        }
    });
}

} // namespace opscope::cuda
