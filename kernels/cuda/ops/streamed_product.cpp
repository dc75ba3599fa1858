// The two products that go through tiles of a block format.

#include "kernels/cuda/device/byte_dot.h"
#include "kernels/cuda/device/streamed.h"
#include "kernels/cuda/ops/product.h"

#include <fmt/core.h>

namespace opscope::cuda {
namespace {

/// What a block needs for the largest codebook, and for itself.
constexpr int64_t kReservedSharedBytes = 10 << 10;

struct Tuning {
    int columns;   ///< The most in a group.
    int warps;     ///< Of a block.
    int blocks;    ///< For each multiprocessor, where there is a choice.
    int stretches; ///< The most steps of columns that a block stages.
};

Tiles tilesOf(const Product& product, LaneOrder order) {
    Program& program = product.program;
    const Operand& weights = product.weights;
    const auto runBytes = static_cast<int>(weights.type->rowBytes(kRunValues));
    const int steps = asCount(divideUp(weights.ne[0], kStepValues));
    const bool packsOnce = program.mayRearrange(product.weightTensor);
    if (!packsOnce && runBytes % 16 == 0 && weights.ne[0] % kRunValues == 0 &&
        weights.hasDenseRows() && weights.isAligned(16)) {
        return {.data = weights.data,
                .copyStride = weights.copyStride,
                .stride3 = weights.nb[3],
                .stride2 = weights.nb[2],
                .bandStride = weights.nb[1] * kBandRows,
                .rowStride = weights.nb[1],
                .stepStride = runBytes * kStepRuns,
                .runStride = runBytes,
                .pieceStride = 16,
                .lastRow = asCount(weights.ne[1] - 1),
                .lastRun = asCount(weights.ne[0] / kRunValues - 1),
                .steps = steps,
                .readsEarly = product.canReadEarly(weights.isConstant)};
    }

    const Shape ne{divideUp(runBytes, 4) * kWarpLanes, steps, divideUp(weights.ne[1], kBandRows),
                   weights.ne[2] * weights.ne[3]};
    const Operand packed = program.scratch("i32", ne, packsOnce ? program.job().copies : 1);
    const int words = asCount(ne[0] * packed.rows());
    const int rowBytes = asCount(weights.type->rowBytes(weights.ne[0]));
    program.addRearrangement(
        program.launch(packKernel(), Grid::ofThreads(words),
                       {packed.view(), weights.view(), runBytes, rowBytes, words, order}),
        packsOnce);
    const bool runsFirst = order == LaneOrder::RunsFirst;
    return {.data = packed.data,
            .copyStride = packed.copyStride,
            .stride3 = packed.nb[3] * weights.ne[2],
            .stride2 = packed.nb[3],
            .bandStride = packed.nb[2],
            .rowStride = 16 * (runsFirst ? kStepRuns : 1),
            .stepStride = asCount(packed.nb[1]),
            .runStride = 16 * (runsFirst ? 1 : kBandRows),
            .pieceStride = 16 * kWarpLanes,
            .lastRow = asCount(ne[2] * kBandRows - 1),
            .lastRun = steps * kStepRuns - 1,
            .steps = steps,
            .readsEarly = product.canReadEarly(packsOnce)};
}

Operand floatInputs(const Product& product) {
    return product.inputs.is("f32") && product.inputs.view().isVector
               ? product.inputs
               : converted(product.program, product.inputs, "f32");
}

void addByteDot(const Product& product, int mostWarps) {
    Program& program = product.program;
    const Tiles tiles = tilesOf(product, LaneOrder::RowsFirst);
    const DotKernel dot = dotKernel(product.weights.type->name);
    const Operand inputs = floatInputs(product);
    const Operand records = program.scratch(
        "i8", {int64_t{tiles.steps} * kDotRecordBytes, inputs.ne[1], inputs.ne[2], inputs.ne[3]});
    // A whole number of blocks.
    const int64_t quads = int64_t{tiles.steps} * kStepValues / 4;
    program.add(roundKernel(), Grid::ofThreads(asCount(quads * inputs.rows())),
                {records.view(), inputs.view(), Divisor(quads), dot.rounding});

    const int64_t stepWarps = divideUp(tiles.steps, divideUp(tiles.steps, mostWarps));
    const int64_t bandWarps = mostWarps / stepWarps;
    const int64_t blocks = divideUp(product.weights.ne[1], bandWarps * kBandRows);
    program.add(dot.kernel,
                {.blocks = {blocks * product.mostGroups(1), 1, 1},
                 .threads = kWarpLanes,
                 .sharedBytes = stepWarps * bandWarps * kDotRecordBytes,
                 .layers = {stepWarps, bandWarps}},
                {tiles, product.addColumns(records, 1), Divisor(blocks)});
}

void addStreamed(const Product& product, const Tuning& tuning) {
    Program& program = product.program;
    const Tiles tiles = tilesOf(product, LaneOrder::RunsFirst);
    const int width = asCount(std::min<int64_t>(tuning.columns, product.mostColumns()));
    const int64_t bands = divideUp(product.weights.ne[1], kBandRows);
    const int64_t slices = divideUp(tiles.steps, tuning.stretches / width);
    const int64_t stepsPerBlock = divideUp(tiles.steps, slices);
    // As few whole waves of blocks as shared memory allows.
    const int64_t across = slices * product.typicalGroups(width);
    const int64_t room = program.mostSharedBytes() / tuning.blocks - kReservedSharedBytes;
    int64_t bandsPerBlock = 0;
    for (int64_t waves = divideUp(across, program.multiprocessors() * tuning.blocks);; ++waves) {
        bandsPerBlock = divideUp(bands, waves * program.multiprocessors() * tuning.blocks / across);
        if (bandsPerBlock == 1 ||
            streamedSharedBytes(bandsPerBlock, stepsPerBlock, width) <= room) {
            break;
        }
    }
    const int64_t blocks = divideUp(bands, bandsPerBlock);
    const Columns columns = product.addColumns(floatInputs(product), width);
    product.addSliced(slices, [&](const View& parts) {
        program.add(streamedKernel(product.weights.type->name, width),
                    {{blocks * product.mostGroups(width), slices, 1},
                     tuning.warps * kWarpLanes,
                     streamedSharedBytes(bandsPerBlock, stepsPerBlock, width)},
                    {.tiles = tiles,
                     .columns = columns,
                     .parts = parts,
                     .bands = asCount(bands),
                     .rowsPerBlock = Divisor(bandsPerBlock * kBandRows),
                     .stepsPerBlock = Divisor(stepsPerBlock),
                     .blocksPerGroup = Divisor(blocks)});
    });
}

} // namespace

std::vector<Variant> streamedVariants(const Product& product) {
    std::vector<Variant> variants;
    if (product.mostColumns() == 1) {
        for (const int warps : {8, kMostDotWarps, 4, 2}) {
            variants.push_back({fmt::format("bytes,warps={}", warps),
                                [&product, warps] { addByteDot(product, warps); }});
        }
    }
    std::vector<Tuning> tunings{{8, 16, 1, 16}, {8, 16, 1, 32}, {8, 8, 2, 16}, {8, 8, 4, 8}};
    if (product.weights.ne[0] <= kMostStretches / kSetColumns * kStepValues) {
        std::swap(tunings[0], tunings[1]); // One slice, and so nothing to add up afterwards.
    }
    if (product.typicalColumns() > kSetColumns) {
        tunings.insert(tunings.begin(), {{16, 16, 1, 32}, {16, 16, 1, 16}, {16, 8, 2, 16}});
    }
    for (const Tuning& tuning : tunings) {
        variants.push_back(
            {fmt::format("halves,columns={},warps={},blocks={},staged={}", tuning.columns,
                         tuning.warps, tuning.blocks, tuning.stretches),
             [&product, tuning] { addStreamed(product, tuning); }});
    }
    return variants;
}

} // namespace opscope::cuda
