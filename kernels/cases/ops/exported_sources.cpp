// The inputs of an op that is given by its raw operands: their values, and where they live.

#include "kernels/cases/ops/exported_sources.h"

#include "kernels/cases/ops/families.h"
#include "kernels/quant/types.h"

#include <algorithm>

namespace opscope {
namespace {

/// The positions, cache slots and masks of tokens that follow one another.
std::optional<Fill> sequenceFillOf(std::string_view name, const RawOp& op, size_t slot) {
    if (op.sources[slot].nb) {
        return std::nullopt;
    }
    // A transposed cache is written one value at a time, all over.
    if (name == "SET_ROWS" && slot == 1 && op.ne(0)[0] > 1 && op.ne(1)[0] <= op.ne(2)[1]) {
        return Fill{Fill::Kind::Rising, 0};
    }
    const bool isMask =
        (name == "SOFT_MAX" && slot == 1) || (name == "FLASH_ATTN_EXT" && slot == 3);
    if (op.past && (isMask || (name == "ROPE" && slot == 1))) {
        return Fill{isMask ? Fill::Kind::Causal : Fill::Kind::Rising,
                    static_cast<double>(*op.past)};
    }
    return std::nullopt;
}

/// Values that are valid in that place: indices in range, and arguments within the op's domain.
Fill fillOf(std::string_view name, const RawOp& op, size_t slot) {
    const auto is = [&](std::string_view wanted, size_t place) {
        return name == wanted && slot == place;
    };
    if (const auto fill = sequenceFillOf(name, op, slot)) {
        return *fill;
    }
    if (const auto* type = findType(op.sources[slot].type);
        type != nullptr && type->isInteger && findRawRule(name) == nullptr) {
        return between(0, 1); // Zero is the one index that is valid for any op.
    }
    if (is("GET_ROWS", 1)) {
        return between(0, static_cast<double>(op.ne(0)[1]));
    }
    if (is("ROPE", 1)) {
        return between(0, 512);
    }
    if (is("SET_ROWS", 1) || is("ADD_ID", 2)) {
        return shuffled(op.ne(3 - slot)[1]);
    }
    if (is("MUL_MAT_ID", 2) || is("SSM_SCAN", 6)) {
        return shuffled(op.ne(0)[slot == 2 ? 2 : 3]);
    }
    if (is("ARGSORT", 0) || is("ARGMAX", 0) || is("TOP_K", 0)) {
        return shuffled(op.ne(0)[0]);
    }
    if (is("DIV", 1) || is("ROPE", 2) || is("SQRT", 0) || is("LOG", 0)) {
        return between(0.9, 1.1);
    }
    if (is("SSM_SCAN", 3) || is("GATED_DELTA_NET", 3)) {
        return between(-1, -0.5);
    }
    if (name == "GATED_DELTA_NET" || name == "RWKV_WKV7") {
        // A model normalises these; larger values would let the state grow without bound.
        return within(0.1);
    }
    if (is("MUL_MAT", 0) && op.params[1] == 1) {
        return {Fill::Kind::Hadamard};
    }
    return is("SOLVE_TRI", 0)        ? Fill{Fill::Kind::LowerTriangular}
           : is("FLASH_ATTN_EXT", 3) ? kMask
                                     : Fill{};
}

/// Weights and the attention cache: what a model reads once per pass, and so from memory.
bool isLongLived(std::string_view name, const RawOp& op, size_t slot) {
    const auto& source = op.sources[slot];
    const bool isMatrix = source.ne[2] == 1 && source.ne[3] == 1 && !source.nb;
    if (name == "FLASH_ATTN_EXT") {
        return slot == 1 || slot == 2;
    }
    return slot == 0 &&
           (name == "MUL_MAT_ID" || (name == "MUL_MAT" && (isMatrix || source.type != "f32")) ||
            (name == "GET_ROWS" && isMatrix && source.type != "f32"));
}

Node addInput(GraphBuilder& graph, std::string_view type, const Shape& ne, Fill fill,
              bool isWeight) {
    return isWeight ? graph.weight(type, ne, fill) : graph.input(type, ne, fill);
}

/// A view, and if need be a permutation, of an input that is just large enough.
Node addStrided(GraphBuilder& graph, const Operand& operand, Fill fill, bool isWeight) {
    const auto* type = findType(operand.type);
    require(type != nullptr, "a source has an unknown type");
    auto ne = operand.ne;
    auto nb = *operand.nb;
    const auto unit = static_cast<int64_t>(type->blockBytes);
    const auto* inner = ne[0] == 1 ? nb.begin() : std::ranges::find(nb, unit);
    require(inner != nb.end() &&
                std::ranges::all_of(nb, [&](int64_t stride) { return stride % unit == 0; }),
            "one stride must be the size of the type, and the others multiples of it");
    Shape axes{0, 1, 2, 3};
    const auto axis = inner - nb.begin();
    std::swap(axes[0], axes[axis]);
    std::swap(ne[0], ne[axis]);
    std::swap(nb[0], nb[axis]);

    int64_t values = ne[0];
    for (size_t outer = 1; outer < 4; ++outer) {
        values += product({ne[outer] - 1, nb[outer] / unit, type->blockValues});
    }
    // Distinct values are drawn row by row, so rows must start where the view's do.
    const int64_t row = fill.kind == Fill::Kind::Distinct ? std::max(nb[1] / unit, ne[0]) : values;
    require(row > 0, "it would make an empty tensor");
    if (type->isInteger && static_cast<double>(row) > fill.high) {
        fill.kind = Fill::Kind::Uniform;
    }
    const Node whole =
        addInput(graph, operand.type, {row, (values + row - 1) / row, 1, 1}, fill, isWeight);
    Strides strides{};
    std::ranges::copy(nb, strides.begin());
    return graph.permute(graph.view(whole, ne, strides), axes);
}

} // namespace

Node addSource(GraphBuilder& graph, std::string_view name, const RawOp& op, size_t slot) {
    const auto& source = op.sources[slot];
    if (source.isAbsent()) {
        return kAbsent;
    }
    const auto fill = fillOf(name, op, slot);
    const bool isWeight = isLongLived(name, op, slot);
    if (source.nb) {
        return addStrided(graph, source, fill, isWeight);
    }
    require(fill.kind != Fill::Kind::Distinct || static_cast<double>(source.ne[0]) <= fill.high,
            "it picks more rows than there are");
    return addInput(graph, source.type, source.ne, fill, isWeight);
}

} // namespace opscope
