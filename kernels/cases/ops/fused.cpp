// Chains of ops that backends fuse into one kernel. Several begin with additions, as in
// test-backend-ops, so that the chain's input is the result of an op, as it is in a model.

#include "kernels/cases/ops/families.h"

namespace opscope {
namespace {

Node add(GraphBuilder& graph, Node a, Node b) { return graph.map("ADD", {a, b}); }
Node multiply(GraphBuilder& graph, Node a, Node b) { return graph.map("MUL", {a, b}); }

Node normalise(const Args& args, GraphBuilder& graph, Node x, std::string_view op = "RMS_NORM") {
    return graph.map(op, {x}, {{"eps", args.epsilon()}});
}

Node widened(const Args& args, GraphBuilder& graph, const Shape& factors) {
    const auto ne = args.shape();
    return graph.input(args.type(), args.flag("broadcast") ? times(ne, factors) : ne, within(10));
}

/// A fused kernel skips the reference's roundings between ops. In 16 bits, each is about 1e-7.
void allowForFusion(const Args& args, GraphBuilder& graph) {
    if (args.type() == "f16") {
        graph.tolerate(1e-6);
    }
}

void buildNormMul(const Args& args, GraphBuilder& graph) {
    const Node x = graph.input(args.type(), args.shape(), within(10));
    const Node gain = graph.input(args.type(), args.shape(), within(10));
    multiply(graph, normalise(args, graph, add(graph, x, gain)), gain);
    allowForFusion(args, graph);
}

void buildNormMulAdd(const Args& args, GraphBuilder& graph) {
    const bool isRms = args.op() == "RMS_NORM_MUL_ADD";
    Node x = widened(args, graph, isRms ? Shape{2, 3, 3, 4} : Shape{1, 2, 2, 2});
    const Node gain = graph.input(args.type(), args.shape(), within(10));
    const Node bias = graph.input(args.type(), args.shape(), within(10));
    for (int rounds = isRms && args.flag("multi_add") ? 2 : 1; rounds > 0; --rounds) {
        x = add(graph, add(graph, x, gain), bias);
    }
    add(graph, multiply(graph, normalise(args, graph, x, isRms ? "RMS_NORM" : "NORM"), gain), bias);
    allowForFusion(args, graph);
}

void buildAddNorm(const Args& args, GraphBuilder& graph) {
    const Node x = widened(args, graph, {2, 3, 3, 4});
    normalise(args, graph, add(graph, x, graph.input(args.type(), args.shape(), within(10))));
}

void buildGroupNormMulAdd(const Args& args, GraphBuilder& graph) {
    const Node x = graph.input(args.type(), args.shape());
    const Node gain = graph.input(args.type(), args.shape());
    const Node bias = graph.input(args.type(), args.shape());
    const Node normal = graph.map(
        "GROUP_NORM", {x}, {{"n_groups", args.count("num_groups")}, {"eps", args.epsilon()}});
    add(graph, multiply(graph, normal, gain), bias);
}

/// Writes each token's heads as one row of a cache with `spare` times as many rows.
void storeInCache(GraphBuilder& graph, Node heads, std::string_view type,
                  std::string_view indexType, int64_t spare) {
    const auto ne = graph.ne(heads);
    const auto nb = graph.nb(heads);
    const int64_t width = ne[0] * ne[1];
    const Node rows = graph.view(heads, {width, ne[2], 1, 1}, {0, nb[2], nb[3], nb[3]});
    const Node cache = graph.input(type, {width, ne[2] * spare, 1, 1});
    setRows(graph, cache, rows,
            graph.indices({ne[2], 1, 1, 1}, ne[2], Fill::Kind::Distinct, indexType));
}

void buildRopeSetRows(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape("ne_a");
    Rotation rotation{.dims = ne[0], .mode = args.integer("mode", 0)};
    if (rotation.mode > 2) {
        rotation = {128, rotation.mode, rotation.positions, 1.4245, 0.7465, 1.4245};
    }
    const Node x = graph.input("f32", {ne[0], ne[1], ne[2], 1});
    storeInCache(graph, rope(graph, "ROPE", x, rotation), args.type(), args.type("type_idx"),
                 ne[3]);
}

void moderniseRopeSetRows(Case& opCase) { renameKey(opCase, "ne", "ne_a"); }

void buildNormMulRope(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    const auto next = [&] { return graph.input("f32", {ne[0], ne[1], ne[2], 1}); };
    const bool isBroadcast = args.flag("broadcast");
    const Node gain = isBroadcast ? graph.input("f32", {ne[0], 1, 1, 1}) : next();
    Node x = next();
    if (args.flag("multi_add")) {
        x = add(graph, x, isBroadcast ? next() : gain);
        x = add(graph, x, next());
    }
    x = multiply(graph, normalise(args, graph, x), gain);
    x = rope(graph, "ROPE", x,
             {.dims = ne[0], .mode = args.integer("mode", 0, 2), .positions = ne[2]});
    if (args.flag("set_rows")) {
        storeInCache(graph, x, "f16", "i64", ne[3]);
    }
}

void buildSoftcap(const Args& args, GraphBuilder& graph) {
    const double cap = args.real("softcap");
    require(cap > 0, "softcap must be above 0");
    const Node x = graph.input(args.type(), args.shape());
    const Node squeezed = graph.map("TANH", {graph.map("SCALE", {x}, {{"s", 1 / cap}, {"b", 0}})});
    graph.map("SCALE", {squeezed}, {{"s", cap}, {"b", 0}});
}

void buildSquaredRelu(const Args& args, GraphBuilder& graph) {
    graph.map("SQR", {graph.map("RELU", {graph.input(args.type(), args.shape())})});
}

std::pair<Node, Node> gateOperands(const Args& args, GraphBuilder& graph) {
    enum Layout { Packed, PadUnary, PadOther, Halves, Strided, Broadcast };
    const auto layout = args.choice(
        "layout", {"packed", "pad_unary", "pad_other", "halves", "strided_dim1", "bcast"});
    const auto& type = args.type();
    const auto ne = args.shape();
    if (layout == Halves) {
        const Node both = graph.input(type, times(ne, {2, 1, 1, 1}));
        return {graph.window(both, ne, graph.nb(both)[1] / 2), graph.window(both, ne)};
    }
    return {inputOrCorner(graph, type, ne, layout == PadUnary || layout == Strided,
                          layout == Strided ? Shape{1, 3, 1, 1} : Shape{3, 1, 1, 1}),
            inputOrCorner(graph, type, layout == Broadcast ? Shape{ne[0], 1, 1, 1} : ne,
                          layout == PadOther, {3, 1, 1, 1})};
}

void buildGate(const Args& args, GraphBuilder& graph) {
    const auto [x, other] = gateOperands(args, graph);
    const Node gate = graph.map(args.op().substr(0, args.op().rfind('_')), {x});
    const bool isSwapped = args.flag("swap") && args.word("layout") != "bcast";
    const Node result = isSwapped ? multiply(graph, other, gate) : multiply(graph, gate, other);
    if (const int64_t tail = args.choice("tail", {"", "reuse", "consumer"}); tail != 0) {
        add(graph, result, tail == 1 ? gate : other);
    }
    graph.tolerate(args.type() == "f16" ? 5e-5 : 1e-7);
}

void buildSnake(const Args& args, GraphBuilder& graph) {
    const auto& type = args.type();
    const auto ne = args.shape();
    const Node x = graph.input(type, ne, within(3.14159));
    const Node frequency = graph.input("f32", {1, ne[1], 1, 1});
    const Node height = graph.input("f32", {1, ne[1], 1, 1});
    const Node wave = graph.map("SQR", {graph.map("SIN", {multiply(graph, x, frequency)})});
    add(graph, x, multiply(graph, wave, height));
    graph.tolerate(type == "bf16" ? 5e-3 : type == "f16" ? 5e-5 : 1e-7);
}

void buildConvBiasSilu(const Args& args, GraphBuilder& graph) {
    Node x = ssmConv(args, graph);
    if (args.flag("fuse_bias")) {
        x = add(graph, x, graph.input(args.type(), {graph.ne(x)[0], 1, 1, 1}));
    }
    graph.map("SILU", {x});
}

constexpr OpSpec kOps[] = {
    {"RMS_NORM_MUL", "type=f32,ne=[64,5,4,3],eps=0.000001", buildNormMul},
    {"RMS_NORM_MUL_ADD", "type=f32,ne=[64,5,4,3],eps=0.000001,broadcast=?0,multi_add=?0",
     buildNormMulAdd},
    {"NORM_MUL_ADD", "type=f32,ne=[128,2,1,1],eps=0.00001,broadcast=?0", buildNormMulAdd},
    {"ADD_RMS_NORM", "type=f32,ne=[64,5,4,3],eps=0.000001,broadcast=?0", buildAddNorm},
    {"GROUP_NORM_MUL_ADD", "type=f32,ne=[128,1,1,1],num_groups=4,eps=0.00001",
     buildGroupNormMulAdd},
    {"ROPE_SET_ROWS", "type=f16,type_idx=i64,ne_a=[128,32,1,100],mode=0", buildRopeSetRows,
     moderniseRopeSetRows},
    {"RMS_NORM_MUL_ROPE",
     "ne=[128,32,2,1],eps=0.000001,multi_add=?0,set_rows=?0,broadcast=?0,mode=0", buildNormMulRope},
    {"SOFTCAP", "type=f32,ne=[10,10,10,10],softcap=30.0", buildSoftcap},
    {"RELU_SQR", "type=f32,ne=[128,2,2,2]", buildSquaredRelu},
    {"SILU_MUL,SIGMOID_MUL,SOFTPLUS_MUL", "type=f32,ne=[128,2,2,2],swap=?0,layout=?packed,tail=?",
     buildGate},
    {"SNAKE_FUSE", "type=f32,ne=[256,192,1,1]", buildSnake},
    {"SSM_CONV_BIAS_SILU", "type=f32,ne_a=[10,64,2,1],ne_b=[4,64,1,1],fuse_bias=1",
     buildConvBiasSilu},
};

} // namespace

std::span<const OpSpec> fusedOps() { return kOps; }

} // namespace opscope
