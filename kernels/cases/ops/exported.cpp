#include "kernels/cases/ops/exported.h"

#include "kernels/cases/error.h"
#include "kernels/cases/ops/exported_sources.h"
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
    if (operand.isAbsent()) {
        return operand;
    }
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
    while (!op.sources.empty() && op.sources.back().isAbsent()) {
        op.sources.pop_back();
    }
    if (!args.isDefault("past")) {
        op.past = args.integer("past", 0, 1 << 24);
    }
    return op;
}

bool fits(const RawRule& rule, const RawOp& op) {
    return op.sources.size() >= rule.fewestSources && op.sources.size() <= rule.mostSources &&
           std::ranges::none_of(std::span(op.sources).first(rule.fewestSources),
                                &Operand::isAbsent) &&
           (rule.fits == nullptr || rule.fits(op));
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

/// An op that is unknown here goes to ggml as it was recorded. Its name in the graph is one that
/// neither the reference nor any other plugin knows, since they would misread its parameters.
void buildVerbatim(const Args& args, GraphBuilder& graph, const RawOp& op) {
    constexpr size_t mostSources = 10;
    const auto& name = args.op();
    require(!name.starts_with("MAP_") && name != "CUSTOM",
            "this op calls a function of the program that ran it");
    require(op.sources.size() <= mostSources, "an op has at most 10 sources");
    std::vector<Node> sources(op.sources.size());
    for (size_t slot = 0; slot < sources.size(); ++slot) {
        sources[slot] = addSource(graph, name, op, slot);
    }
    const Node result = graph.op("ggml:" + name, op.result.type, op.result.ne, sources,
                                 {{"under", args.choice("under", {"", "UNARY", "GLU"})}});
    for (size_t at = 0; at < op.params.size(); ++at) {
        graph.addParam(result, {"op_param" + std::to_string(at), op.params[at]});
    }
    graph.tolerate(kProductNmse);
}

/// Rounding errors add up along a long cache, and grow with the angle of a rotation.
double errorGrowth(std::string_view name, const RawOp& op) {
    if (name == "ROPE" && op.past) {
        const double angles = static_cast<double>(*op.past + op.ne(1)[0]) / 512;
        return angles * angles;
    }
    return name == "FLASH_ATTN_EXT" ? static_cast<double>(op.ne(1)[1]) / 20000 : 1;
}

void buildExported(const Args& args, GraphBuilder& graph) {
    const auto& name = args.op();
    const auto* rule = findRawRule(name);
    const auto op = readRawOp(args);
    if (rule == nullptr) {
        buildVerbatim(args, graph, op);
        return;
    }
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
    if (name == "MUL_MAT") {
        graph.addParam(result, {"in_model", 1});
    }
    graph.tolerate(rule->maxNmse * std::max(errorGrowth(name, op), 1.0));
}

} // namespace

const OpSpec& exportedSpec() {
    static constexpr OpSpec spec{
        "", "name=??,type=f32,ne=[1,1,1,1],op_params=[],past=??,under=??,sources", buildExported};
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
