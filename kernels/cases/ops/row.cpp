#include "kernels/cases/ops/families.h"

#include <algorithm>

namespace opscope {
namespace {

/// Sums of these do not cancel out, which would make any relative error large.
constexpr Fill kOffCentre = between(-0.9, 1.1);

void buildNorm(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    const Fill fill = args.op() == "RMS_NORM" ? within(10) : Fill{};
    Node x =
        args.knows("noncontig_rows") && args.flag("noncontig_rows")
            ? graph.permute(graph.input(args.type(), {ne[1], ne[0], ne[2], ne[3]}), {1, 0, 2, 3})
            : graph.input(args.type(), ne, fill);
    if (args.flag("v")) {
        x = graph.window(x, {ne[0] / 2, ne[1] / 2, ne[2] / 2, ne[3] / 2});
    }
    graph.map(args.op(), {x}, {{"eps", args.epsilon()}},
              args.knows("inplace") && args.flag("inplace"));
}

void buildGroupNorm(const Args& args, GraphBuilder& graph) {
    graph.map("GROUP_NORM", {graph.input(args.type(), args.shape())},
              {{"n_groups", args.count("num_groups")}, {"eps", args.epsilon()}});
}

void buildSum(const Args& args, GraphBuilder& graph) {
    const Node x = graph.input(args.type(), args.shape(), kOffCentre);
    graph.op("SUM", args.type(), {1, 1, 1, 1}, {graph.permute(x, args.axes("permute"))});
}

void buildSumRows(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    Node x = graph.input(args.type(), ne);
    if (args.flag("slice")) {
        const auto nb = graph.nb(x);
        x = graph.view(x, {ne[0], ne[1], ne[2] / 2, ne[3] - 1}, {0, nb[1], 2 * nb[2], nb[3]},
                       nb[3]);
    }
    sumRows(graph, args.flag("permute") ? graph.permute(x, {0, 2, 3, 1}) : x);
}

void buildMean(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    graph.op("MEAN", "f32", {1, ne[1], ne[2], ne[3]}, {graph.input(args.type(), ne, kOffCentre)});
}

void buildRunningSum(const Args& args, GraphBuilder& graph) {
    graph.map("CUMSUM", {graph.input(args.typeAmong({"f32"}), args.shape())});
}

Node argMax(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    require(ne[2] == 1 && ne[3] == 1, "ne must be a matrix");
    graph.tolerate(0);
    return graph.op("ARGMAX", "i32", {ne[1], 1, 1, 1},
                    {graph.input(args.type(), ne, shuffled(ne[0]))});
}

void buildArgMax(const Args& args, GraphBuilder& graph) { argMax(args, graph); }

void buildCountEqual(const Args& args, GraphBuilder& graph) {
    graph.op("COUNT_EQUAL", "i64", {1, 1, 1, 1}, {argMax(args, graph), argMax(args, graph)});
}

void buildArgSort(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    graph.op("ARGSORT", "i32", ne, {graph.input(args.type(), ne, shuffled(ne[0]))},
             {{"order", args.integer("order", 0, 1)}});
    graph.tolerate(0);
}

void buildTopK(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    const int64_t k = args.integer("k", 1, ne[0]);
    const bool hasTies = args.flag("ties");
    const int64_t levels = ne[0] / std::clamp<int64_t>(k / 2, 1, 10);
    const Fill tied{Fill::Kind::Whole, 0, static_cast<double>(levels)};
    const Node x = graph.input(args.type(), ne, hasTies ? tied : shuffled(ne[0]));
    const Node top = graph.op("TOP_K", "i32", {k, ne[1], ne[2], ne[3]}, {x}, {{"k", k}});
    if (hasTies) {
        // Any of several equal values may be picked, so the output is the values themselves.
        const int64_t rows = graph.elements(x) / ne[0];
        const Node values = graph.reshape(x, {1, ne[0], rows, 1});
        const Node picked = getRows(graph, values, graph.reshape(top, {k, rows, 1, 1}));
        graph.reshape(picked, {k, rows, 1, 1});
    }
    graph.tolerate(0);
    graph.tolerateAnyOrder();
}

constexpr OpSpec kOps[] = {
    {"RMS_NORM", "type=f32,ne=[64,5,4,3],v=?0,eps=0.000001,inplace=?0", buildNorm},
    {"NORM", "type=f32,ne=[64,5,4,3],v=?0,eps=0.000001,noncontig_rows=?0", buildNorm},
    {"L2_NORM", "type=f32,ne=[64,5,4,3],eps=0.0,v=?0,noncontig_rows=?0", buildNorm},
    {"GROUP_NORM", "type=f32,ne=[64,64,320,1],num_groups=32,eps=0.000001", buildGroupNorm},
    {"SUM", "type=f32,ne=[10,5,4,3],permute=??[0,0,0,0]", buildSum},
    {"SUM_ROWS", "type=f32,ne=[10,5,4,3],permute=?0,slice=?0", buildSumRows},
    {"MEAN", "type=f32,ne=[10,5,4,3]", buildMean},
    {"CUMSUM", "type=f32,ne=[10,5,4,3]", buildRunningSum},
    {"ARGMAX", "type=f32,ne=[10,100,1,1]", buildArgMax},
    {"COUNT_EQUAL", "type=f32,ne=[4,500,1,1]", buildCountEqual},
    {"ARGSORT", "type=f32,ne=[16,10,10,10],order=0", buildArgSort},
    {"TOP_K", "type=f32,ne=[16,10,10,10],k=4,ties=?0", buildTopK},
};

} // namespace

Node sumRows(GraphBuilder& graph, Node x) {
    const auto ne = graph.ne(x);
    return graph.op("SUM_ROWS", graph.type(x), {1, ne[1], ne[2], ne[3]}, {x});
}

std::span<const OpSpec> rowOps() { return kOps; }

} // namespace opscope
