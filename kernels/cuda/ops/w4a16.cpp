#include "kernels/cuda/device/w4a16.h"

#include "kernels/cuda/ops/product.h"

#include <fmt/core.h>

namespace opscope::cuda {
namespace {

enum Slot { kCodes, kInputs, kExperts, kScales, kZeros };

constexpr int kWidths[] = {8, 16, 32, 64, 128};

struct Tuning {
    int width;
    int warps;
    int64_t slices;
};

class W4a16 {
public:
    W4a16(Program& program, const OpscopeTensor& op)
        : m_op(op), m_product(program, op, kInputs, kExperts),
          m_groupValues(m_product.inputs.ne[0] / program.source(op, kScales).ne[0]),
          m_groupsPerStep(asCount(divideUp(kRecordDepth, m_groupValues))),
          m_steps(m_product.inputs.ne[0] / kRecordDepth) {
        const Operand& inputs = m_product.inputs;
        requireSupport(inputs.view().isVector && inputs.nb[3] * inputs.ne[3] <= UINT32_MAX,
                       "the activations must be contiguous, and less than 4 GB");
    }

    /// The usual best comes first.
    std::vector<Variant> variants() const {
        const auto* fitting = std::ranges::lower_bound(kWidths, m_product.typicalColumns());
        const int usual = *std::min(fitting, std::end(kWidths) - 1);
        std::vector<Variant> found;
        for (const int width : {usual, usual / 2, usual / 4}) {
            // Tall blocks share the activations better, but need more slices to fill the device.
            const bool isTall = width >= 64 && slicesFor(width, kMostW4a16Warps, 1) <= 2;
            const int wanted = isTall ? kMostW4a16Warps : kMostW4a16Warps / 2;
            for (const int warps : {wanted, kMostW4a16Warps * 3 / 2 - wanted}) {
                if (width < kWidths[0] || (width < usual / 2 && !found.empty()) ||
                    w4a16SharedBytes(width, warps, m_groupsPerStep) >
                        m_product.program.mostSharedBytes()) {
                    continue;
                }
                for (const int waves : {usualWaves(width, warps), 1, 2, 3, 4}) {
                    found.push_back(variantOf({width, warps, slicesFor(width, warps, waves)}));
                }
            }
        }
        return found;
    }

private:
    int64_t blocksPerGroup(int warps) const {
        return divideUp(m_product.out.ne[0], warps * kRecordRows);
    }

    /// As many as fit in `waves` blocks for each multiprocessor.
    int64_t slicesFor(int width, int warps, int waves) const {
        const int64_t blocks = blocksPerGroup(warps) * m_product.typicalGroups(width);
        const int64_t room = waves * m_product.program.multiprocessors() / blocks;
        return divideUp(m_steps, divideUp(m_steps, std::max<int64_t>(room, 1)));
    }

    /// Small blocks hide each other's waits, until their partial sums cost more than that.
    int usualWaves(int width, int warps) const {
        if (width > 32 || warps == kMostW4a16Warps) {
            return 1;
        }
        if (width > kWidths[0]) {
            return 2;
        }
        return slicesFor(width, warps, 3) > 1 ? 3 : 4;
    }

    Variant variantOf(const Tuning& tuning) const {
        return {fmt::format("columns={},rows={},slices={}", tuning.width,
                            tuning.warps * kRecordRows, tuning.slices),
                [this, tuning] { add(tuning); }};
    }

    View addRecords(bool isOnce) const {
        Program& program = m_product.program;
        const Operand records = program.scratch("i32",
                                                {recordBytes(m_groupsPerStep) / 4,
                                                 blocksPerGroup(kMostW4a16Warps) * kMostW4a16Warps,
                                                 m_steps, m_product.weights.ne[2]},
                                                isOnce ? program.job().copies : 1);
        const int words = asCount(records.ne[0] * records.rows());
        const auto pack = program.launch(w4a16PackKernel(), Grid::ofThreads(words),
                                         {records.view(), program.sourceView(m_op, kCodes, "i8"),
                                          program.sourceView(m_op, kScales, m_op.type),
                                          program.sourceView(m_op, kZeros, "i8"),
                                          asCount(m_groupValues), m_groupsPerStep, words});
        program.addRearrangement(pack, isOnce);
        return records.view();
    }

    void add(const Tuning& tuning) const {
        Program& program = m_product.program;
        const bool packsOnce = program.mayRearrange(m_product.weightTensor);
        const View records = addRecords(packsOnce);
        const Columns columns = m_product.addColumns(m_product.inputs, tuning.width);
        const int64_t blocks = blocksPerGroup(tuning.warps);
        m_product.addSliced(tuning.slices, [&](const View& parts) {
            program.add(
                w4a16Kernel(columns.inputs.type, tuning.width, tuning.warps, m_groupsPerStep),
                {{blocks * m_product.mostGroups(tuning.width), tuning.slices, 1},
                 tuning.warps * kWarpLanes,
                 w4a16SharedBytes(tuning.width, tuning.warps, m_groupsPerStep)},
                {.records = records,
                 .columns = columns,
                 .parts = parts,
                 .blocksPerGroup = Divisor(blocks),
                 .stepsPerBlock = asCount(divideUp(m_steps, tuning.slices)),
                 .readsEarly = m_product.canReadEarly(packsOnce)});
        });
    }

    const OpscopeTensor& m_op;
    Product m_product;
    int64_t m_groupValues;
    int m_groupsPerStep;
    int64_t m_steps;
};

} // namespace

void addW4a16(Program& program, const OpscopeTensor& op) {
    program.choose(W4a16(program, op).variants());
}

} // namespace opscope::cuda
