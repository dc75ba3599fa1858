#include "kernels/cases/ops/families.h"

namespace opscope {
namespace {

Node operand(const Args& args, GraphBuilder& graph, Fill fill = {}) {
    return graph.input(args.type(), args.shape(), fill);
}

void buildSiluBack(const Args& args, GraphBuilder& graph) {
    graph.map(args.op(), {operand(args, graph), operand(args, graph)});
}

void buildRmsNormBack(const Args& args, GraphBuilder& graph) {
    graph.map(args.op(), {operand(args, graph, within(10)), operand(args, graph, within(10))},
              {{"eps", args.epsilon()}});
}

void buildSoftMaxBack(const Args& args, GraphBuilder& graph) {
    graph.map(args.op(), {operand(args, graph), operand(args, graph)},
              {{"scale", args.real("scale")}, {"max_bias", args.real("max_bias")}});
}

void buildRepeatBack(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    auto repeats = args.shape("nr");
    Node x = graph.input(args.type(), times(ne, repeats));
    if (args.flag("v")) {
        for (int64_t& count : repeats) {
            require(count == 1 || count % 2 == 0, "v=1 needs each of nr to be 1 or even");
            count = (count + 1) / 2;
        }
        x = graph.window(x, times(ne, repeats));
    }
    graph.op(args.op(), args.type(), ne, {x});
}

void buildGetRowsBack(const Args& args, GraphBuilder& graph) {
    const int64_t width = args.count("n");
    const int64_t picked = args.count("r");
    require(args.count("b") == 1, "b must be 1");
    const Node gradient = graph.input(args.type(), {width, picked, 1, 1});
    Node rows = graph.indices({picked, 1, 1, 1}, args.count("m"));
    if (args.flag("v")) {
        rows = graph.window(rows, {picked / 2, 1, 1, 1});
    }
    graph.op(args.op(), "f32", {width, args.count("m"), 1, 1}, {gradient, rows});
}

void buildLoss(const Args& args, GraphBuilder& graph) {
    graph.op(
        args.op(), args.type(), {1, 1, 1, 1},
        {operand(args, graph, within(100)), softMax(graph, operand(args, graph, within(100)))});
}

void buildLossBack(const Args& args, GraphBuilder& graph) {
    graph.op(args.op(), args.type(), args.shape(),
             {graph.input("f32", {1, 1, 1, 1}), operand(args, graph),
              softMax(graph, operand(args, graph))});
}

void buildOptimiserStep(const Args& args, GraphBuilder& graph) {
    constexpr Fill positive = between(0, 1);
    const auto next = [&] { return operand(args, graph, positive); };
    const Node weights = next();
    if (args.op() == "OPT_STEP_SGD") {
        graph.into(weights, args.op(),
                   {weights, next(), graph.input("f32", {2, 1, 1, 1}, positive)});
        return;
    }
    // The step updates both moments too, and only the result of an op may be written.
    const auto moment = [&] { return graph.map("CONT", {next()}); };
    graph.into(weights, args.op(),
               {weights, next(), moment(), moment(), graph.input("f32", {7, 1, 1, 1}, positive)});
}

constexpr std::string_view kPlainKeys = "type=f32,ne=[10,5,4,3]";

constexpr OpSpec kOps[] = {
    {"SILU_BACK", "type=f32,ne=[64,5,4,3],eps=?0.000001", buildSiluBack},
    {"RMS_NORM_BACK", "type=f32,ne=[64,5,4,3],eps=0.000001", buildRmsNormBack},
    {"SOFT_MAX_BACK", "type=f32,ne=[10,5,4,3],scale=?1.0,max_bias=?0.0", buildSoftMaxBack},
    {"REPEAT_BACK", "type=f32,ne=[8,6,4,2],nr=[2,2,2,2],v=?0", buildRepeatBack},
    {"GET_ROWS_BACK", "type=f32,n=10,m=5,r=3,b=?1,v=?0", buildGetRowsBack},
    {"CROSS_ENTROPY_LOSS", kPlainKeys, buildLoss},
    {"CROSS_ENTROPY_LOSS_BACK", kPlainKeys, buildLossBack},
    {"OPT_STEP_ADAMW,OPT_STEP_SGD", kPlainKeys, buildOptimiserStep},
};

} // namespace

std::span<const OpSpec> trainingOps() { return kOps; }

} // namespace opscope
