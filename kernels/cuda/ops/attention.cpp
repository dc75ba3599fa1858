#include "kernels/cuda/device/attention.h"

#include "kernels/cuda/ops/ops.h"

namespace opscope::cuda {
namespace {

/// Enough blocks to hide each other's loads.
constexpr int64_t kBlocksPerMultiprocessor = 3;

Operand asFloats(Program& program, const Operand& cache) {
    requireSupport(!cache.type->isInteger, "keys and values must not be integers");
    return cache.isFloat() ? cache : converted(program, cache, "f16");
}

} // namespace

void addAttention(Program& program, const OpscopeTensor& op) {
    const Operand queries = program.source(op, 0);
    const Operand keys = asFloats(program, program.source(op, 1));
    const Operand values = asFloats(program, program.source(op, 2));
    const Operand out = program.operand(op);
    requireSupport(keys.ne[2] == values.ne[2] && keys.ne[3] == values.ne[3],
                   "keys and values must have the same heads");
    const Weighting weighting = weightingOf(program, op, 3);
    requireSupport(weighting.mask.data == nullptr || weighting.mask.type == Scalar::F16,
                   "the mask must be f16");

    const int64_t headsPerKey = queries.ne[2] / keys.ne[2];
    const int64_t rows = headsPerKey * queries.ne[1];
    const int headSize = asCount(keys.ne[0]);
    int perBlock =
        asCount(std::min<int64_t>(roundUp(rows, kWarpQueries), kAttentionWarps * kWarpQueries));
    while (perBlock > kWarpQueries &&
           attentionSharedBytes(perBlock, headSize) > program.mostSharedBytes()) {
        perBlock -= kWarpQueries;
    }
    const int64_t blocksPerKeyHead = divideUp(rows, perBlock);
    const int64_t blocks = blocksPerKeyHead * keys.ne[2] * queries.ne[3];
    const int64_t wanted =
        std::max<int64_t>(1, kBlocksPerMultiprocessor * program.multiprocessors() / blocks);
    const int64_t keysPerSlice = roundUp(divideUp(keys.ne[1], wanted), kTileKeys);
    const int64_t slices = divideUp(keys.ne[1], keysPerSlice);

    const AttentionArgs args{
        .grid = out.octets(),
        .out = floatResult(program, op),
        .queries = program.sourceView(op, 0),
        .keys = keys.view(),
        .values = values.view(),
        .weighting = weighting,
        .cap = floatParam(op, "logit_softcap"),
        .headsPerKey = Divisor(headsPerKey),
        .batchesPerKey = Divisor(queries.ne[3] / keys.ne[3]),
        .blocksPerKeyHead = Divisor(blocksPerKeyHead),
        .queriesPerBlock = perBlock,
        .keysPerSlice = asCount(keysPerSlice),
        .slices = asCount(slices),
        .mixed = program.scratch("f32", {roundUp(out.ne[0], 8), out.rows(), slices, 1}).view(),
        .totals = program.scratch("f32", {2, out.rows(), slices, 1}).view()};
    program.add(attentionKernel(),
                {{blocks, slices, divideUp(out.ne[0], kTileValues)},
                 kAttentionWarps * kWarpLanes,
                 attentionSharedBytes(perBlock, headSize)},
                args);
    program.add(attentionJoinKernel(), Grid::ofThreads(args.grid.count), args);
}

} // namespace opscope::cuda
