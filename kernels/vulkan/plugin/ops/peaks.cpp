// PEAK_READ and PEAK_MULTIPLY, which docs/plugins.md describes.

#include "kernels/vulkan/plugin/ops/ops.h"

namespace opscope::vulkan {

int64_t addPeak(Builder& builder, const OpscopeTensor& tensor) {
    enum Probe { Read, Floats, Integers }; // As in shaders/peak.comp.
    constexpr int64_t chains = 8;
    const Adapter& adapter = builder.adapter();
    const int64_t threads = std::min(256U, adapter.mostThreads());
    const int64_t rowBytes = 16 * threads;
    const int64_t rows = divideUp(static_cast<int64_t>(paramValue(tensor, "bytes", 1)), rowBytes);
    const Operand memory = builder.patterned(Operand::dense("i8", {rowBytes, rows, 1, 1}));
    // So many that a GPU's last wave of them hardly counts.
    const int64_t groups = adapter.isSoftware() ? 64 : 16384;

    if (tensor.op == std::string_view("PEAK_READ")) {
        constexpr int64_t steps = 2;
        const int64_t readers = std::max(groups, divideUp(rows, steps * chains));
        builder.add({"peak", threads, readers, {Read, steps, chains}, {memory}});
        return readers * steps * chains * rowBytes;
    }
    const std::string_view type = tensor.type;
    if (type == "f16") {
        constexpr int64_t steps = 32;
        requireSupport(adapter.hasMatrices, "it has no cooperative matrices");
        builder.add({"peak_matrices", threads, groups, {0, steps, chains}, {memory}});
        return groups * threads / adapter.subgroupSize * steps * chains * 2 * 16 * 16 * 16;
    }
    constexpr int64_t steps = 256;
    builder.add(
        {"peak", threads, groups, {type == "i8" ? Integers : Floats, steps, chains}, {memory}});
    return groups * threads * steps * chains * (type == "i8" ? 8 : 2);
}

} // namespace opscope::vulkan
