// RMS_NORM, SOFT_MAX and ROPE.

#include "kernels/reference/position_encoding.h"
#include "kernels/vulkan/plugin/ops/ops.h"

namespace opscope::vulkan {
namespace {

struct RowWidth {
    int64_t threads;

    std::string name() const { return "threads=" + std::to_string(threads); }
};

/// Of the workgroup that does one row.
int64_t threadsForRow(Builder& builder, const Operand& result) {
    const int64_t least = std::max(32U, builder.adapter().subgroupSize);
    const int64_t most = std::clamp<int64_t>(std::bit_ceil<uint64_t>(divideUp(result.ne[0], 4)),
                                             least, builder.adapter().mostThreads());
    // Many rows fill the device by themselves, and narrow workgroups wait less at barriers.
    std::vector<RowWidth> widths{{result.rows() < 256 ? most : std::max(least, most / 4)}};
    for (int64_t threads = least; threads <= most; threads *= 2) {
        widths.push_back({threads});
    }
    return builder.choose(widths).threads;
}

} // namespace

void addRmsNorm(Builder& builder, const OpscopeTensor& tensor, const OpscopeTensor* scaling) {
    const Operand result = ofFloats(builder.operand(scaling != nullptr ? *scaling : tensor));
    const Operand weights = scaling != nullptr ? ofFloats(builder.source(*scaling, 1)) : Operand{};
    builder.add({"rms_norm",
                 threadsForRow(builder, result),
                 result.rows(),
                 {bitsOf(paramValue(tensor, "eps"))},
                 {ofFloats(builder.source(tensor, 0)), result, weights}});
}

void addSoftMax(Builder& builder, const OpscopeTensor& tensor, int maskSlot, const Operand& logits,
                const Operand& result) {
    const double maxBias = paramValue(tensor, "max_bias");
    std::vector<float> slopes;
    for (int64_t head = 0; maxBias > 0 && head < logits.ne[2]; ++head) {
        slopes.push_back(static_cast<float>(alibiSlope(maxBias, head, logits.ne[2])));
    }
    builder.add(
        {"soft_max",
         threadsForRow(builder, result),
         result.rows(),
         {bitsOf(paramValue(tensor, "scale", 1)), bitsOf(paramValue(tensor, "logit_softcap"))},
         {logits, result, ofFloats(builder.source(tensor, maskSlot)),
          ofFloats(builder.source(tensor, maskSlot + 1)),
          slopes.empty() ? Operand{} : builder.table(slopes)}});
}

void addSoftMax(Builder& builder, const OpscopeTensor& tensor) {
    addSoftMax(builder, tensor, 1, ofFloats(builder.source(tensor, 0)),
               ofFloats(builder.operand(tensor)));
}

void addRope(Builder& builder, const OpscopeTensor& tensor) {
    const RopePlan plan(
        [&](const char* name, double absent) { return paramValue(tensor, name, absent); },
        paramValues(tensor, "sections"));
    const Operand result = ofFloats(builder.operand(tensor));
    requireSupport(!plan.axes.empty() && plan.first + 2 * std::ssize(plan.axes) <= result.ne[0],
                   "n_dims must be at least 2, and fit in a row");
    std::vector<float> turns;
    turns.reserve(plan.frequencies.size());
    for (const double frequency : plan.frequencies) {
        turns.push_back(static_cast<float>(frequency / (2 * std::numbers::pi)));
    }
    builder.addForEach(divideUp(result.ne[0], 2) * result.rows(), "rope",
                       {plan.first, plan.areNeighbours, bitsOf(plan.magnitude)},
                       {ofFloats(builder.source(tensor, 0)), result, builder.source(tensor, 1),
                        builder.source(tensor, 2), builder.table(turns), builder.table(plan.axes)});
}

} // namespace opscope::vulkan
