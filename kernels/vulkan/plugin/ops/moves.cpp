// CPY, CONT, DUP and GET_ROWS.

#include "kernels/vulkan/decoders/decoder.h"
#include "kernels/vulkan/plugin/ops/ops.h"

namespace opscope::vulkan {
namespace {

/// The same memory in a type whose every bit pattern survives the shader's loads and stores.
Operand asBits(Operand operand) {
    const size_t bytes = operand.type->blockBytes;
    const size_t part = bytes % 4 == 0 ? 4 : (bytes % 2 == 0 ? 2 : 1);
    if (part != bytes) {
        requireSupport(operand.nb[0] == bytes, "the values of a row must be adjacent");
        operand.ne[0] = static_cast<int64_t>(operand.type->rowBytes(operand.ne[0]) / part);
        operand.nb[0] = part;
    }
    operand.type = findType(part == 4 ? "f32" : (part == 2 ? "bf16" : "i8"));
    return operand;
}

void move(Builder& builder, Operand from, Operand to, const Operand& picks) {
    if (from.type == to.type) {
        from = asBits(from);
        to = asBits(to);
    } else {
        requireSupport(!to.isQuantised(), "no kernel writes " + std::string(to.type->name));
        requireSupport(from.type->name != "i8" && to.type->name != "i8", "no kernel converts i8");
    }
    if (!from.isQuantised()) {
        builder.addForEach(divideUp(to.values(), 4), "copy", {}, {from, {}, to, picks});
        return;
    }
    requireSupport(to.values() <= UINT32_MAX, "it has too many values for 32-bit indices");
    const std::string format(from.type->name);
    const int64_t unitChunks = decoderOf(format).unitChunks;
    const int64_t units = to.values() / from.ne[0] * divideUp(from.ne[0], unitChunks * chunkValues);
    const int64_t threads = std::min(256U, builder.adapter().mostThreads());
    builder.add({"decode_" + format,
                 threads,
                 divideUp(units * unitChunks, threads),
                 {},
                 {from, tablesFor(builder, from), to, picks}});
}

} // namespace

Operand tablesFor(Builder& builder, const Operand& blocks) {
    const auto& tables = decoderOf(std::string(blocks.type->name)).tables;
    return tables.empty() ? Operand{} : builder.table(tables);
}

Operand decoded(Builder& builder, const Operand& operand, std::string_view type) {
    if (!operand.isQuantised()) {
        return ofFloats(operand);
    }
    const Operand copy = builder.scratch(Operand::dense(type, operand.ne));
    move(builder, operand, copy, {});
    return copy;
}

void addMove(Builder& builder, const OpscopeTensor& tensor) {
    const bool picksRows = tensor.op == std::string_view("GET_ROWS");
    const Operand picks = picksRows ? builder.source(tensor, 1) : Operand{};
    requireSupport(!picksRows || picks.type->name == "i32", "indices must be i32");
    move(builder, builder.source(tensor, 0), builder.operand(tensor), picks);
}

} // namespace opscope::vulkan
