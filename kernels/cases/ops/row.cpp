#include "kernels/cases/ops/families.h"

namespace opscope {
namespace {

double epsilon(const Args& args) {
    const double eps = args.real("eps");
    require(eps >= 0, "eps must not be negative");
    return eps;
}

/// With v=1, a view that is half as large on every axis.
Node normInput(const Args& args, GraphBuilder& graph, Fill fill) {
    const auto ne = args.shape();
    const Node x = graph.input(args.type(), ne, fill);
    return args.flag("v") ? graph.window(x, {ne[0] / 2, ne[1] / 2, ne[2] / 2, ne[3] / 2}) : x;
}

void buildRmsNorm(const Args& args, GraphBuilder& graph) {
    graph.map("RMS_NORM", {normInput(args, graph, within(10))}, {{"eps", epsilon(args)}},
              args.flag("inplace"));
}

constexpr OpSpec kOps[] = {
    {"RMS_NORM", "type=f32,ne=[64,5,4,3],v=?0,eps=0.000001,inplace=?0", buildRmsNorm},
};

} // namespace

std::span<const OpSpec> rowOps() { return kOps; }

} // namespace opscope
