#include "kernels/cases/ops/exported.h"

#include "kernels/cases/error.h"
#include "kernels/cases/ops/exported_rules.h"
#include "kernels/cases/ops/families.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <bit>

namespace opscope {
namespace {

/// Removes a leading `[a,b,c,d]`.
Shape takeFour(std::string_view& text) {
    const auto list = text.substr(0, text.find(']') + 1);
    const auto values = readList(list).value_or(std::vector<int64_t>{});
    const auto isSize = [](int64_t value) { return value >= 0 && value < int64_t{1} << 48; };
    require(values.size() == 4 && std::ranges::all_of(values, isSize),
            "write each tensor like f32[4096,1,1,1], with strides like nb[4,16384,16384,16384]");
    text.remove_prefix(list.size());
    return {values[0], values[1], values[2], values[3]};
}

Operand readOperand(std::string_view text) {
    Operand operand{.type = std::string(text.substr(0, text.find('[')))};
    text.remove_prefix(operand.type.size());
    operand.ne = takeFour(text);
    if (!text.empty()) {
        text.remove_prefix(text.starts_with("nb") ? 2 : 0);
        operand.nb = takeFour(text);
    }
    return operand;
}

RawOp readRawOp(const Args& args) {
    RawOp op{.result = readOperand(args.word("type") + args.word("ne"))};
    std::string_view params = args.word("op_params");
    require(params.starts_with('[') && params.ends_with(']'), "write op_params like [0:1,3:10]");
    for (params = params.substr(1, params.size() - 2); !params.empty();) {
        const auto item = takeItem(params);
        const size_t colon = item.find(':');
        const auto index = readInteger(item.substr(0, colon)).value_or(-1);
        const auto value = readInteger(item.substr(colon + 1));
        require(colon != std::string_view::npos && index >= 0 && index < std::ssize(op.params) &&
                    value,
                "write op_params like [0:1,3:10]");
        op.params[index] = static_cast<int32_t>(*value);
    }
    for (std::string_view sources = args.word("sources"); !sources.empty();) {
        op.sources.push_back(readOperand(takeItem(sources)));
    }
    return op;
}

bool fits(const RawRule& rule, const RawOp& op) {
    return op.sources.size() >= rule.fewestSources && op.sources.size() <= rule.mostSources &&
           (rule.fits == nullptr || rule.fits(op));
}

/// Values that are valid in that place: indices in range, and arguments within the op's domain.
Fill fillOf(std::string_view name, const RawOp& op, size_t slot) {
    const auto is = [&](std::string_view wanted, size_t place) {
        return name == wanted && slot == place;
    };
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

/// A view, and if need be a permutation, of an input that is just large enough.
Node addStrided(GraphBuilder& graph, const Operand& operand, Fill fill) {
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
    const Node whole = graph.input(operand.type, {row, (values + row - 1) / row, 1, 1}, fill);
    Strides strides{};
    std::ranges::copy(nb, strides.begin());
    return graph.permute(graph.view(whole, ne, strides), axes);
}

Node addSource(GraphBuilder& graph, std::string_view name, const RawOp& op, size_t slot) {
    const auto& source = op.sources[slot];
    const auto fill = fillOf(name, op, slot);
    if (source.nb) {
        return addStrided(graph, source, fill);
    }
    require(fill.kind != Fill::Kind::Distinct || static_cast<double>(source.ne[0]) <= fill.high,
            "it picks more rows than there are");
    const bool isMatrix = source.ne[2] == 1 && source.ne[3] == 1;
    const bool isWeight = slot == 0 && (name == "MUL_MAT_ID" || (name == "MUL_MAT" && isMatrix) ||
                                        (name == "GET_ROWS" && isMatrix && source.type != "f32"));
    return isWeight ? graph.weight(source.type, source.ne, fill)
                    : graph.input(source.type, source.ne, fill);
}

Node addResult(GraphBuilder& graph, std::string_view name, const RawOp& op,
               const std::vector<Node>& from) {
    if (name == "MUL_MAT") {
        return mulMat(graph, from[0], from[1]);
    }
    if (name == "MUL_MAT_ID") {
        return mulMatId(graph, from[0], from[1], from[2]);
    }
    if (name == "GET_ROWS") {
        return getRows(graph, from[0], from[1]);
    }
    if (name == "SET_ROWS") {
        return setRows(graph, from[2], from[0], from[1]);
    }
    if (name == "CPY") {
        graph.touches(from[1], 0);
        return graph.into(from[1], name, from);
    }
    if (name == "FLASH_ATTN_EXT") {
        graph.addFlop(
            {2, op.ne(0)[1], op.ne(0)[2], op.ne(0)[3], op.ne(1)[1], op.ne(1)[0] + op.ne(2)[0]});
    }
    const bool isInPlace =
        name == "CLAMP" || ((name == "SET" || name == "ACC") && op.params[4] != 0);
    return isInPlace ? graph.into(from[0], name, from)
                     : graph.op(name, op.result.type, op.result.ne, from);
}

void addParams(GraphBuilder& graph, Node result, std::string_view layout, const RawOp& op) {
    for (size_t index = 0; !layout.empty(); ++index) {
        const auto name = takeItem(layout);
        if (name.ends_with(".f")) {
            graph.addParam(
                result, {name.substr(0, name.size() - 2), std::bit_cast<float>(op.params[index])});
        } else if (name != "_") {
            graph.addParam(result, {name, op.params[index]});
        }
    }
}

void buildExported(const Args& args, GraphBuilder& graph) {
    const auto& name = args.op();
    const auto* rule = findRawRule(name);
    require(rule != nullptr, "this op cannot be run from its raw operands");
    const auto op = readRawOp(args);
    require(fits(*rule, op), "the sources do not suit this op and its result");

    std::vector<Node> sources(rule->mostSources, kAbsent);
    for (size_t slot = 0; slot < op.sources.size(); ++slot) {
        sources[slot] = addSource(graph, name, op, slot);
    }
    const Node result = addResult(graph, name, op, sources);
    addParams(graph, result, rule->params, op);
    if (name == "ROPE" && (op.params[2] & 8) != 0) {
        graph.addParam(result, {"sections",
                                Shape{op.params[11], op.params[12], op.params[13], op.params[14]}});
    }
    if (name == "TOP_K") {
        graph.tolerateAnyOrder();
    }
    // Rounding errors add up along a long cache.
    const double growth = name == "FLASH_ATTN_EXT" ? static_cast<double>(op.ne(1)[1]) / 20000 : 1;
    graph.tolerate(rule->maxNmse * std::max(growth, 1.0));
}

} // namespace

const OpSpec& exportedSpec() {
    static constexpr OpSpec spec{"", "name=??,type=f32,ne=[1,1,1,1],op_params=[],sources",
                                 buildExported};
    return spec;
}

bool isContiguous(const TypeInfo& type, const Shape& ne, const Shape& nb) {
    auto stride = static_cast<int64_t>(type.blockBytes);
    for (size_t axis = 0; axis < 4; ++axis) {
        if (nb[axis] != stride ||
            __builtin_mul_overflow(stride, ne[axis] / (axis == 0 ? type.blockValues : 1),
                                   &stride)) {
            return false;
        }
    }
    return true;
}

bool isMisnamedExport(const Case& opCase) {
    const auto* rule = findRawRule(opCase.op);
    if (rule == nullptr) {
        // A newer model may use an op that is unknown here, but none that is meant for training.
        constexpr std::string_view neverInModels[] = {"OP_",  "OPT_",   "CROSS_",
                                                      "MAP_", "CUSTOM", "WIN_"};
        return opCase.op.ends_with("_BACK") || opCase.op.ends_with("_REL_POS") ||
               std::ranges::any_of(neverInModels,
                                   [&](auto start) { return opCase.op.starts_with(start); });
    }
    try {
        return !fits(*rule, readRawOp(Args(opCase, *formOf(opCase))));
    } catch (const InputError&) {
        return true;
    }
}

} // namespace opscope
