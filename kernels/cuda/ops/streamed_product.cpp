#include "kernels/cuda/device/streamed.h"
#include "kernels/cuda/ops/product.h"

#include <fmt/core.h>

namespace opscope::cuda {
namespace {

constexpr int kRunValues = kStepValues / kStepRuns;
/// Leaves the smallest devices room for a codebook.
constexpr int64_t kMostSharedBytes = 88 << 10;

struct Tuning {
    int warps;     ///< Of a block.
    int blocks;    ///< For each multiprocessor, where there is a choice.
    int stretches; ///< The most steps of columns that a block stages.
    int ahead;
};

Tiles packedTiles(const Product& product, bool isOnce) {
    Program& program = product.program;
    const Operand& weights = product.weights;
    const auto runBytes = static_cast<int>(weights.type->rowBytes(kRunValues));
    const Shape ne{divideUp(runBytes, 4) * kWarpLanes, divideUp(weights.ne[0], kStepValues),
                   divideUp(weights.ne[1], kBandRows), weights.ne[2] * weights.ne[3]};
    const Operand packed = program.scratch("i32", ne, isOnce ? program.job().copies : 1);
    const int words = asCount(ne[0] * packed.rows());
    const auto pack = program.launch(packKernel(), Grid::ofThreads(words),
                                     {packed.view(), weights.view(), runBytes,
                                      asCount(weights.type->rowBytes(weights.ne[0])), words});
    program.addRearrangement(pack, isOnce);
    return {.matrices = {packed.data,
                         packed.copyStride,
                         {},
                         {0, packed.nb[2], packed.nb[3], packed.nb[3] * weights.ne[2]}},
            .rowStride = 16 * kStepRuns,
            .stepStride = asCount(packed.nb[1]),
            .runStride = 16,
            .pieceStride = 16 * kWarpLanes,
            .lastRow = asCount(ne[2] * kBandRows - 1),
            .lastRun = asCount(ne[1] * kStepRuns - 1)};
}

std::optional<Tiles> tilesInPlace(const Operand& weights) {
    const auto runBytes = static_cast<int>(weights.type->rowBytes(kRunValues));
    if (runBytes % 16 != 0 || weights.ne[0] % kRunValues != 0 || !weights.isAligned(16)) {
        return std::nullopt;
    }
    View bands = weights.view();
    bands.nb[1] *= kBandRows;
    return Tiles{.matrices = bands,
                 .rowStride = weights.nb[1],
                 .stepStride = runBytes * kStepRuns,
                 .runStride = runBytes,
                 .pieceStride = 16,
                 .lastRow = asCount(weights.ne[1] - 1),
                 .lastRun = asCount(weights.ne[0] / kRunValues - 1)};
}

void addStreamed(const Product& product, const Tuning& tuning) {
    Program& program = product.program;
    const Operand& weights = product.weights;
    const bool packsOnce = program.mayRearrange(product.weightTensor);
    const auto inPlace = packsOnce ? std::nullopt : tilesInPlace(weights);
    const Tiles tiles = inPlace ? *inPlace : packedTiles(product, packsOnce);
    const Operand inputs = product.inputs.is("f32") && product.inputs.view().isVector
                               ? product.inputs
                               : converted(program, product.inputs, "f32");

    const int width =
        asCount(std::min<int64_t>(kStreamedColumns, product.out.ne[product.experts ? 2 : 1]));
    const int64_t bands = divideUp(weights.ne[1], kBandRows);
    const int64_t steps = divideUp(weights.ne[0], kStepValues);
    const int64_t slices = divideUp(steps, tuning.stretches / width);
    const int64_t stepsPerBlock = divideUp(steps, slices);
    // As few whole waves of blocks as shared memory allows.
    const int64_t across = slices * product.typicalGroups(width);
    int64_t bandsPerBlock = 0;
    for (int64_t waves = divideUp(across, program.multiprocessors() * tuning.blocks);; ++waves) {
        bandsPerBlock = divideUp(bands, waves * program.multiprocessors() * tuning.blocks / across);
        if (streamedSharedBytes(bandsPerBlock, stepsPerBlock, width) <= kMostSharedBytes) {
            break;
        }
    }
    const int64_t blocks = divideUp(bands, bandsPerBlock);
    const Columns columns = product.addColumns(inputs, width);
    product.addSliced(slices, [&](const View& parts) {
        program.add(streamedKernel(weights.type->name),
                    {{blocks * product.mostGroups(width), slices, 1},
                     tuning.warps * kWarpLanes,
                     streamedSharedBytes(bandsPerBlock, stepsPerBlock, width)},
                    {.tiles = tiles,
                     .columns = columns,
                     .parts = parts,
                     .bands = asCount(bands),
                     .steps = asCount(steps),
                     .rowsPerBlock = Divisor(bandsPerBlock * kBandRows),
                     .stepsPerBlock = Divisor(stepsPerBlock),
                     .blocksPerGroup = Divisor(blocks),
                     .tilesAhead = inPlace ? 0 : tuning.ahead,
                     .readsEarly = product.canReadEarly(inPlace ? weights.isConstant : packsOnce)});
    });
}

} // namespace

std::vector<Variant> streamedVariants(const Product& product) {
    std::vector<Variant> variants;
    for (const Tuning tuning : {Tuning{16, 1, 16, 0},
                                {16, 1, 16, 1},
                                {16, 1, 16, 3},
                                {16, 1, 32, 1},
                                {8, 1, 16, 1},
                                {8, 1, 16, 3},
                                {8, 2, 16, 1},
                                {8, 2, 8, 1},
                                {12, 1, 16, 1}}) {
        variants.push_back({fmt::format("warps={},blocks={},staged={},ahead={}", tuning.warps,
                                        tuning.blocks, tuning.stretches, tuning.ahead),
                            [&product, tuning] { addStreamed(product, tuning); }});
    }
    return variants;
}

} // namespace opscope::cuda
