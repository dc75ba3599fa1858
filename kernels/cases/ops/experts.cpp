// Feed-forward layers and their mixtures of experts: routing, products and biases.

#include "kernels/cases/ops/families.h"

#include <limits>

namespace opscope {
namespace {

void buildAddById(const Args& args, GraphBuilder& graph) {
    const int64_t width = args.count("n_embd");
    const int64_t experts = args.count("n_experts");
    const int64_t used = args.integer("n_experts_used", 1, experts);
    const int64_t tokens = args.count("n_token");
    graph.map("ADD_ID", {graph.input(args.type("type_a"), {width, used, tokens, 1}),
                         graph.input(args.type("type_b"), {width, experts, 1, 1}),
                         expertIds(graph, experts, used, tokens)});
}

enum Gating { Softmax, Sigmoid, SoftmaxOfPicked, RootOfSoftplus };

Node probabilities(GraphBuilder& graph, Node logits, int64_t gating) {
    switch (gating) {
    case Softmax:
        return softMax(graph, logits);
    case Sigmoid:
        return graph.map("SIGMOID", {logits});
    case RootOfSoftplus:
        return graph.map("SQRT", {graph.map("SOFTPLUS", {logits})});
    default:
        return logits;
    }
}

void buildRouting(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    require(ne[2] == 1 && ne[3] == 1, "ne must be [experts,tokens]");
    const int64_t used = args.integer("n_expert_used", 1, ne[0]);
    const int64_t gating = args.integer("gating_func", Softmax, RootOfSoftplus);
    const Shape asRows{used, ne[1], 1, 1};
    const Shape asColumns{1, used, ne[1], 1};

    const Node chances = probabilities(graph, graph.input("f32", ne), gating);
    // Backends fuse these ops only in the order in which llama.cpp emits them.
    const Node table = graph.reshape(chances, {1, ne[0], ne[1], 1});
    const Node scores = args.flag("bias_probs")
                            ? graph.map("ADD", {chances, graph.input("f32", {ne[0], 1, 1, 1})})
                            : chances;
    const Node ranking = graph.op("ARGSORT", "i32", ne, {scores}, {{"order", 1}});
    Node weights = getRows(graph, table, graph.window(ranking, asRows));
    if (gating == SoftmaxOfPicked) {
        weights = graph.reshape(softMax(graph, graph.reshape(weights, asRows)), asColumns);
    }
    if (args.flag("with_norm")) {
        const Node rows = graph.reshape(weights, asRows);
        const Node sums = sumRows(graph, rows);
        const Node divisors =
            graph.into(sums, "CLAMP", {sums},
                       {{"min", 0x1p-14}, {"max", std::numeric_limits<double>::infinity()}});
        weights = graph.reshape(graph.map("DIV", {rows, divisors}), asColumns);
    }
    if (const double scale = args.real("scale_w"); scale != 0) {
        graph.map("SCALE", {weights}, {{"s", scale}, {"b", 0}});
    }
}

void moderniseRouting(Case& opCase) {
    if (takeKey(opCase, "delayed_softmax") == "1") {
        offerKey(opCase, "gating_func", std::to_string(SoftmaxOfPicked));
    }
}

/// One projection of a dense layer, with its scale and bias.
Node denseLane(const Args& args, GraphBuilder& graph, Node x) {
    const auto ne = graph.ne(x);
    const int64_t outputs = args.count("n");
    Node lane = mulMat(graph, graph.weight(args.type(), {ne[0], outputs, ne[2], ne[3]}), x);
    if (args.flag("with_lane_scale")) {
        lane = graph.map("MUL", {lane, graph.input("f32", {1, 1, 1, 1})});
    }
    return args.flag("with_bias")
               ? graph.map("ADD", {lane, graph.input("f32", {outputs, 1, ne[2], ne[3]})})
               : lane;
}

/// The same with a weight, scale and bias per expert.
Node expertLane(const Args& args, GraphBuilder& graph, Node x, Node ids) {
    const auto ne = graph.ne(x);
    const int64_t outputs = args.count("n");
    const int64_t experts = args.count("n_mats");
    Node lane = mulMatId(graph, graph.weight(args.type(), {ne[0], outputs, experts, 1}), x, ids);
    if (args.flag("with_lane_scale")) {
        const Node scales =
            graph.reshape(graph.input("f32", {experts, 1, 1, 1}), {1, experts, 1, 1});
        const Node perToken = graph.op("REPEAT", "f32", {1, experts, ne[2], 1}, {scales});
        lane = graph.map("MUL", {lane, getRows(graph, perToken, ids)});
    }
    return args.flag("with_bias")
               ? graph.map("ADD_ID", {lane, graph.input("f32", {outputs, experts, 1, 1}), ids})
               : lane;
}

Node gated(const Args& args, GraphBuilder& graph, Node gate, Node up) {
    constexpr std::string_view inGgmlOrder[] = {"REGLU",      "GEGLU",     "SWIGLU",
                                                "SWIGLU_OAI", "GEGLU_ERF", "GEGLU_QUICK"};
    const auto op = inGgmlOrder[args.integer("glu_op", 0, std::size(inGgmlOrder) - 1)];
    const Node result = graph.map(op, {gate, up}, {{"swapped", 0}});
    if (op == "SWIGLU_OAI") {
        graph.addParam(result, {"alpha", 1.702});
        graph.addParam(result, {"limit", 7});
    }
    return result;
}

/// Unlike MUL_MAT, this case counts tokens with m and outputs with n.
void buildFeedForward(const Args& args, GraphBuilder& graph) {
    const int64_t tokens = args.count("m");
    const int64_t k = args.count("k");
    const bool hasExperts = args.flag("use_id");
    const auto batches = args.shape("batch_dims");
    const int64_t used = args.integer("n_used", 1, hasExperts ? args.count("n_mats") : INT32_MAX);
    const Node x = graph.input("f32", hasExperts ? Shape{k, args.flag("b") ? 1 : used, tokens, 1}
                                                 : Shape{k, tokens, batches[0], batches[1]});
    const Node ids = hasExperts ? expertIds(graph, args.count("n_mats"), used, tokens) : kAbsent;
    const auto lane = [&] {
        return hasExperts ? expertLane(args, graph, x, ids) : denseLane(args, graph, x);
    };
    Node result = lane();
    if (args.flag("with_gate")) {
        result = gated(args, graph, result, lane());
    }
    auto ne = graph.ne(result);
    ne[hasExperts ? 0 : 1] = 1;
    graph.map(hasExperts ? "MUL" : "ADD", {result, graph.input("f32", ne)});
    graph.tolerate(5e-3);
}

constexpr OpSpec kOps[] = {
    {"ADD_ID", "type_a=f32,type_b=f32,n_embd=128,n_experts=16,n_experts_used=8,n_token=10",
     buildAddById},
    {"TOPK_MOE",
     "ne=[10,5,1,1],n_expert_used=1,with_norm=?0,bias_probs=?0,gating_func=?0,scale_w=?0.0",
     buildRouting, moderniseRouting},
    {"MUL_MAT_VEC_FUSION",
     "type=f32,glu_op=2,m=1,n=32,k=256,use_id=0,n_mats=1,n_used=1,b=?0,with_bias=0,with_gate=1,"
     "with_lane_scale=?0,batch_dims=?[1,1]",
     buildFeedForward},
};

} // namespace

std::span<const OpSpec> expertOps() { return kOps; }

} // namespace opscope
