#include "kernels/cases/ops/families.h"

#include <algorithm>

namespace opscope {
namespace {

void buildGetRows(const Args& args, GraphBuilder& graph) {
    const auto& type = args.type();
    const Shape ne{args.count("n"), args.count("m"), args.count("be1"), args.count("be2")};
    const Node table = graph.weight(type, ne);
    int64_t picked = args.count("r");
    Node rows = graph.indices({picked, ne[2], ne[3], 1}, ne[1]);
    if (args.flag("v")) {
        picked /= 2;
        rows = graph.window(rows, {picked, ne[2], ne[3], 1});
    }
    graph.op("GET_ROWS", type == "i32" ? "i32" : "f32", {ne[0], picked, ne[2], ne[3]},
             {table, rows});
    const double share = static_cast<double>(picked) / static_cast<double>(ne[1]);
    graph.touches(table, graph.denseBytes(table) * std::min(share, 1.0));
}

void moderniseGetRows(Case& opCase) { renameKey(opCase, "b", "be1"); }

/// Two correct quantisers may round one value differently: allow one step of error in the tensor.
double copyTolerance(std::string_view from, std::string_view to, int64_t elements) {
    constexpr std::pair<std::string_view, double> stepsToLimit[] = {
        {"iq4_nl", 4}, {"q4_0", 8}, {"q4_1", 8}, {"q5_0", 16}, {"q5_1", 16}, {"q8_0", 64}};
    if (from == to) {
        return 0;
    }
    for (const auto& [type, steps] : stepsToLimit) {
        if (type == to) {
            return 4 / (steps * steps * static_cast<double>(elements));
        }
    }
    return 1e-6;
}

void buildCopy(const Args& args, GraphBuilder& graph) {
    const auto& from = args.type("type_src");
    const auto& to = args.type("type_dst");
    Node source = graph.input(from, args.shape("ne_src"), within(150));
    source = graph.permute(source, args.axes("permute_src"));
    if (args.flag("_src_transpose")) {
        source = graph.transpose(source);
    }
    const auto ne = args.isDefault("ne_dst") ? graph.ne(source) : args.shape("ne_dst");
    const Node target = args.isDefault("dst_alloc")
                            ? graph.permute(graph.input(to, ne), args.axes("permute_dst"))
                            : graph.window(graph.input(to, args.shape("dst_alloc")), ne);
    require(graph.elements(source) == graph.elements(target),
            "ne_src and ne_dst must have equally many elements");
    graph.into(target, "CPY", {source, target});
    graph.touches(target, 0);
    graph.tolerate(copyTolerance(from, to, graph.elements(source)));
}

void moderniseCopy(Case& opCase) {
    renameKey(opCase, "ne", "ne_src");
    renameKey(opCase, "permute", "permute_src");
}

constexpr OpSpec kOps[] = {
    {"GET_ROWS", "type=f32,n=10,m=5,r=3,be1=?1,be2=?1,v=?0", buildGetRows, moderniseGetRows},
    {"CPY",
     "type_src=f32,type_dst=f32,ne_src=[10,10,10,1],ne_dst=?[-1,-1,-1,-1],permute_src=?[0,0,0,0],"
     "permute_dst=?[0,0,0,0],_src_transpose=?0,dst_alloc=?[0,0,0,0]",
     buildCopy, moderniseCopy},
};

} // namespace

std::span<const OpSpec> movementOps() { return kOps; }

} // namespace opscope
