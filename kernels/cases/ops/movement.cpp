#include "kernels/cases/ops/families.h"

#include <algorithm>

namespace opscope {
namespace {

void buildGetRows(const Args& args, GraphBuilder& graph) {
    const Shape ne{args.count("n"), args.count("m"), args.count("be1"), args.count("be2")};
    const Node table = graph.weight(args.type(), ne);
    const int64_t picked = args.count("r");
    Node rows = graph.indices({picked, ne[2], ne[3], 1}, ne[1]);
    if (args.flag("v")) {
        rows = graph.window(rows, {picked / 2, ne[2], ne[3], 1});
    }
    getRows(graph, table, rows);
}

void moderniseGetRows(Case& opCase) { renameKey(opCase, "b", "be1"); }

/// Two correct quantisers may round one value differently: allow one step of error in the tensor.
double copyTolerance(std::string_view from, std::string_view to, int64_t elements,
                     double otherwise) {
    constexpr std::pair<std::string_view, double> stepsToLimit[] = {
        {"q2_0", 2},  {"iq4_nl", 4}, {"q4_0", 8}, {"q4_1", 8},
        {"q5_0", 16}, {"q5_1", 16},  {"q8_0", 64}};
    if (from == to) {
        return 0;
    }
    for (const auto& [type, steps] : stepsToLimit) {
        if (type == to) {
            return 4 / (steps * steps * static_cast<double>(elements));
        }
    }
    return otherwise;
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
    graph.tolerate(copyTolerance(from, to, graph.elements(source), 1e-6));
}

void moderniseCopy(Case& opCase) {
    renameKey(opCase, "ne", "ne_src");
    renameKey(opCase, "permute", "permute_src");
}

void buildSetRows(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    const auto repeats = args.shape("nr23");
    const auto full = times(ne, {1, 1, repeats[0], repeats[1]});
    const int64_t count = args.count("r");
    const auto& from = args.typeAmong({"f32", "f16"}, "type_src");
    const auto& to = args.type("type_dst");
    const Node target = graph.input(to, full);
    Node rows = graph.input(from, {ne[0], count, full[2], full[3]});
    Node indices =
        graph.indices({count, ne[2], ne[3], 1}, ne[1], Fill::Kind::Distinct, args.type("type_idx"));
    if (args.flag("v")) {
        graph.allowEmpty();
        rows = graph.window(rows, {ne[0], count / 2, full[2], full[3]});
        indices = graph.window(indices, {count / 2, ne[2], ne[3], 1});
    }
    setRows(graph, target, rows, indices);
    // Values in f16 fall on a rounding boundary far more often.
    const bool isCoarse = from == "f16" && paddedToBlocks(to, 1) > 1;
    graph.tolerate(copyTolerance(from, to, graph.elements(rows), 1e-7) * (isCoarse ? 16 : 1));
}

void moderniseSetRows(Case& opCase) { renameKey(opCase, "type", "type_dst"); }

void buildDuplicate(const Args& args, GraphBuilder& graph) {
    graph.map("DUP", {graph.permute(graph.input(args.type(), args.shape()), args.axes("permute"))});
}

void buildContiguous(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    Node x = graph.input(args.type(), ne);
    if (!args.isDefault("permute")) {
        x = graph.permute(x, args.axes("permute"));
    } else if (args.flag("use_view_slice")) {
        x = graph.window(x, {ne[0], 1, ne[2], ne[3]}, graph.nb(x)[0] * (ne[1] - 1));
    } else {
        x = graph.transpose(x);
    }
    graph.map("CONT", {x});
}

void buildRepeat(const Args& args, GraphBuilder& graph) {
    graph.op("REPEAT", args.type(), times(args.shape(), args.shape("nr")),
             {graph.input(args.type(), args.shape())});
}

/// Bit 0 or 2 of `v` makes the first source a view, bit 1 or 3 the second.
void buildConcat(const Args& args, GraphBuilder& graph) {
    const auto& type = args.type();
    const int64_t axis = args.integer("dim", 0, 3);
    const int64_t views = args.integer("v", 0, 15);
    auto ne = args.shape("ne_a");
    auto neB = ne;
    neB[axis] = args.count("ne_b_d");
    const Node a = inputOrCorner(graph, type, ne, (views & 5) != 0,
                                 (views & 1) != 0 ? Shape{2, 4, 3, 1} : Shape{1, 1, 2, 4});
    const Node b = inputOrCorner(graph, type, neB, (views & 10) != 0,
                                 (views & 2) != 0 ? Shape{3, 2, 4, 1} : Shape{1, 1, 3, 2});
    ne[axis] += neB[axis];
    graph.op("CONCAT", type, ne, {a, b}, {{"dim", axis}});
}

void buildSet(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    const int64_t doubledAxes = args.integer("dim", 0, 4);
    auto outer = ne;
    for (int64_t axis = 0; axis < doubledAxes; ++axis) {
        outer[axis] *= 2;
    }
    require(args.type("type_src") == args.type("type_dst"), "the two types must be equal");
    const Node patch = graph.input(args.type("type_src"), ne);
    const Node target = graph.input(args.type("type_dst"), outer);
    uint64_t offset = 0;
    for (int64_t axis = 0; axis < doubledAxes; ++axis) {
        offset += ne[axis] / 2 * graph.nb(target)[axis];
    }
    require(offset < 1U << 30U, "ggml takes no offset of 1 GiB or more");
    const auto nb = graph.nb(patch);
    graph.map("SET", {target, patch},
              {{"nb1", nb[1]}, {"nb2", nb[2]}, {"nb3", nb[3]}, {"offset", offset}},
              args.flag("inplace"));
}

void buildAccumulate(const Args& args, GraphBuilder& graph) {
    const auto neA = args.shape("ne_a");
    const auto neB = args.shape("ne_b");
    require(std::ranges::equal(neB, neA, std::less_equal()), "ne_b must fit inside ne_a");
    const Node a = graph.input(args.typeAmong({"f32"}), neA);
    const int64_t paddedAxis = args.integer("stride_dim", -1, 3);
    auto stored = neB;
    if (paddedAxis > 0) {
        ++stored[paddedAxis];
    }
    Node b = graph.input("f32", stored);
    if (paddedAxis > 0) {
        b = graph.window(b, neB, graph.nb(b)[1]);
    }
    const auto nb = graph.nb(a);
    graph.map("ACC", {a, b}, {{"nb1", nb[1]}, {"nb2", nb[2]}, {"nb3", nb[3]}, {"offset", 0}});
}

void buildRoll(const Args& args, GraphBuilder& graph) {
    const Node x = graph.permute(graph.input("f32", {10, 5, 4, 3}),
                                 args.flag("permute") ? Shape{0, 2, 1, 3} : Shape{0, 1, 2, 3});
    const auto shift = [&, ne = graph.ne(x)](std::string_view key, size_t axis) {
        return args.integer(key, 1 - ne[axis], ne[axis] - 1);
    };
    // test-backend-ops calls the last two shift3 and shift4.
    graph.map("ROLL", {x},
              {{"shift0", shift("shift0", 0)},
               {"shift1", shift("shift1", 1)},
               {"shift2", shift("shift3", 2)},
               {"shift3", shift("shift4", 3)}});
}

void buildDiagonal(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    require(ne[1] == 1, "ne[1] must be 1");
    graph.op("DIAG", args.type(), {ne[0], ne[0], ne[2], ne[3]}, {graph.input(args.type(), ne)});
}

void buildTriangle(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    require(ne[0] == ne[1], "ne[0] and ne[1] must be equal");
    graph.map("TRI", {graph.input(args.type(), ne)}, {{"type", args.integer("tri_type", 0, 3)}});
}

constexpr OpSpec kOps[] = {
    {"SET_ROWS", "type_src=f32,type_dst=f32,type_idx=i64,ne=[32,8,1,1],nr23=?[1,1],r=2,v=?0",
     buildSetRows, moderniseSetRows},
    {"DUP", "type=f32,ne=[10,10,20,1],permute=??[0,0,0,0]", buildDuplicate},
    {"CONT", "type=f32,ne=[10,10,10,1],use_view_slice=?0,permute=?[0,0,0,0]", buildContiguous},
    {"REPEAT", "type=f32,ne=[10,5,4,3],nr=[2,2,2,2]", buildRepeat},
    {"CONCAT", "type=f32,ne_a=[10,5,5,5],ne_b_d=5,dim=2,v=?0", buildConcat},
    {"SET", "type_src=f32,type_dst=f32,ne=[6,5,4,3],dim=1,inplace=?0", buildSet},
    {"ACC", "type=f32,ne_a=[256,17,2,3],ne_b=[256,16,2,3],stride_dim=?-1", buildAccumulate},
    {"ROLL", "shift0=3,shift1=-2,shift3=1,shift4=-1,permute=?0", buildRoll},
    {"DIAG", "type=f32,ne=[10,1,4,3]", buildDiagonal},
    {"TRI", "type=f32,ne=[10,10,4,3],tri_type=0", buildTriangle},
    {"GET_ROWS", "type=f32,n=10,m=5,r=3,be1=?1,be2=?1,v=?0", buildGetRows, moderniseGetRows},
    {"CPY",
     "type_src=f32,type_dst=f32,ne_src=[10,10,10,1],ne_dst=??[-1,-1,-1,-1],permute_src=?[0,0,0,0],"
     "permute_dst=?[0,0,0,0],_src_transpose=?0,dst_alloc=??[0,0,0,0]",
     buildCopy, moderniseCopy},
};

} // namespace

Node getRows(GraphBuilder& graph, Node table, Node rows) {
    const auto ne = graph.ne(table);
    const auto picks = graph.ne(rows);
    const double share = static_cast<double>(picks[0]) / static_cast<double>(ne[1]);
    graph.touches(table, graph.denseBytes(table) * std::min(share, 1.0));
    return graph.op("GET_ROWS", graph.type(table) == "i32" ? "i32" : "f32",
                    {ne[0], picks[0], picks[1], picks[2]}, {table, rows});
}

Node setRows(GraphBuilder& graph, Node target, Node rows, Node indices) {
    const Node result = graph.into(target, "SET_ROWS", {rows, indices, target});
    const double share =
        static_cast<double>(graph.ne(rows)[1]) / static_cast<double>(graph.ne(target)[1]);
    graph.touches(target, 0);
    graph.touches(result, graph.denseBytes(target) * share);
    return result;
}

std::span<const OpSpec> movementOps() { return kOps; }

} // namespace opscope
