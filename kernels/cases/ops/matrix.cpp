#include "kernels/cases/ops/families.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace opscope {
namespace {

/// The shape to store so that permuting by `axes` gives `ne`.
Shape beforePermuting(const Shape& ne, const Shape& axes) {
    return {ne[axes[0]], ne[axes[1]], ne[axes[2]], ne[axes[3]]};
}

std::pair<Node, Node> operands(const Args& args, GraphBuilder& graph) {
    const auto& typeA = args.type("type_a");
    const auto& typeB = args.type("type_b");
    const int64_t k = args.count("k");
    const auto batches = args.shape("bs");
    const auto repeated = times(batches, args.shape("nr"));
    const Shape neA{k, args.count("m"), batches[0], batches[1]};
    const Shape neB{k, args.count("n"), repeated[0], repeated[1]};
    const int64_t storedK = args.integer("k_v", 0);
    const auto axes = args.axes("per");
    const bool isPermuted = !std::ranges::is_sorted(axes);

    if (args.flag("src_overlap")) {
        require(typeA == typeB && storedK == 0 && !isPermuted,
                "src_overlap needs equal types, and neither k_v nor per");
        const Node both = graph.input(typeA, {2 * k, std::max(neA[1], neB[1]), neB[2], neB[3]});
        return {graph.window(both, neA), graph.window(both, neB, graph.nb(both)[1] / 2)};
    }
    if (storedK != 0) {
        require(storedK > k && !isPermuted, "k_v must be larger than k, and excludes per");
        return {graph.window(graph.weight(typeA, {storedK, neA[1], neA[2], neA[3]}), neA),
                graph.window(graph.input(typeB, {storedK, neB[1], neB[2], neB[3]}), neB)};
    }
    return {graph.permute(graph.weight(typeA, beforePermuting(neA, axes)), axes),
            graph.permute(graph.input(typeB, beforePermuting(neB, axes)), axes)};
}

void buildMulMat(const Args& args, GraphBuilder& graph) {
    const auto [a, b] = operands(args, graph);
    Node sum = mulMat(graph, a, b);
    for (int64_t more = args.integer("o", 1, 64) - 1; more > 0; --more) {
        sum = graph.map("ADD", {sum, mulMat(graph, a, b)});
    }
}

void buildHadamard(const Args& args, GraphBuilder& graph) {
    const int64_t k = args.count("k");
    require(args.count("m") == k && std::has_single_bit(static_cast<uint64_t>(k)),
            "m and k must be equal, and a power of two");
    for (const auto* key : {"per", "k_v", "o", "src_overlap"}) {
        require(args.isDefault(key), "per, k_v, o and src_overlap must keep their defaults");
    }
    const auto batches = args.shape("bs");
    const auto repeats = times(batches, args.shape("nr"));
    const Node a = graph.weight(args.typeAmong({"f32"}, "type_a"), {k, k, batches[0], batches[1]},
                                {Fill::Kind::Hadamard});
    const Node b = graph.input(args.type("type_b"), {k, args.count("n"), repeats[0], repeats[1]});
    graph.addParam(mulMat(graph, a, b), {"hint", 1});
}

/// `v=1` was a view of rows twice as long.
void moderniseMulMat(Case& opCase) {
    const auto* isView = opCase.find("v");
    const auto* k = opCase.find("k");
    if (isView == nullptr || k == nullptr) {
        return;
    }
    const auto length = readInteger(*k).value_or(0);
    if (*isView == "0") {
        takeKey(opCase, "v");
    } else if (*isView == "1" && length > 0 && length <= INT32_MAX) {
        takeKey(opCase, "v");
        offerKey(opCase, "k_v", std::to_string(2 * length));
    }
}

void buildMulMatId(const Args& args, GraphBuilder& graph) {
    const int64_t k = args.count("k");
    const int64_t tokens = args.count("n");
    const int64_t experts = args.count("n_mats");
    const int64_t used = args.integer("n_used", 1, experts);
    const auto addExperts = [&] {
        return graph.weight(args.type("type_a"), {k, args.count("m"), experts, 1});
    };
    const Node first = addExperts();
    const Node ids = expertIds(graph, experts, used, tokens);
    const Node b = graph.input(args.type("type_b"), {k, args.flag("b") ? 1 : used, tokens, 1});
    Node sum = mulMatId(graph, first, b, ids);
    for (int64_t more = args.integer("o", 1, 64) - 1; more > 0; --more) {
        sum = graph.map("ADD", {sum, mulMatId(graph, addExperts(), b, ids)});
    }
    if (args.knows("mul") && args.flag("mul")) {
        graph.map("MUL", {sum, graph.input("f32", {1, used, tokens, 1})});
    }
}

void buildOutProd(const Args& args, GraphBuilder& graph) {
    const int64_t m = args.count("m");
    const int64_t n = args.count("n");
    const int64_t k = args.count("k");
    const auto batches = args.shape("bs");
    const auto all = times(batches, args.shape("nr"));
    const auto& typeB = args.type("type_b");
    const Node a = graph.input(args.type("type_a"), {m, k, batches[0], batches[1]});
    const Node b = args.flag("trans_b")
                       ? graph.transpose(graph.input(typeB, {k, n, all[0], all[1]}))
                       : graph.input(typeB, {n, k, all[0], all[1]});
    graph.op("OUT_PROD", "f32", {m, n, all[0], all[1]}, {a, b});
    graph.addFlop({2, m, graph.elements(b)});
    graph.tolerate(kProductNmse);
}

void buildSolveTriangular(const Args& args, GraphBuilder& graph) {
    const auto left = args.shape("ne_lhs");
    const auto right = args.shape("ne_rhs");
    require(left == Shape{right[1], right[1], right[2], right[3]},
            "ne_lhs must be [n,n,a,b] where ne_rhs is [k,n,a,b]");
    const Node a = graph.input(args.typeAmong({"f32"}), left, {Fill::Kind::LowerTriangular});
    const Node b = graph.input("f32", right);
    graph.op("SOLVE_TRI", "f32", right, {a, b});
    graph.addFlop({left[0] + 1, graph.elements(b)});
}

constexpr std::string_view kMulMatKeys = "type_a=f32,type_b=f32,m=32,n=32,k=32,bs=?[1,1],nr=?[1,1],"
                                         "per=?[0,1,2,3],k_v=?0,o=?1,src_overlap=?0";

constexpr OpSpec kOps[] = {
    {"MUL_MAT", kMulMatKeys, buildMulMat, moderniseMulMat},
    {"MUL_MAT_HADAMARD", kMulMatKeys, buildHadamard},
    {"MUL_MAT_ID", "type_a=f32,type_b=f32,n_mats=8,n_used=2,b=?0,m=32,n=32,k=32,o=??1",
     buildMulMatId},
    {"MUL_MAT_ID_FUSION", "type_a=f32,type_b=f32,n_mats=8,n_used=2,b=?0,m=32,n=32,k=32,o=?1,mul=?0",
     buildMulMatId},
    {"OUT_PROD", "type_a=f32,type_b=f32,m=32,n=32,k=32,bs=?[1,1],nr=?[1,1],trans_b=?0",
     buildOutProd},
    {"SOLVE_TRI", "type=f32,ne_lhs=[10,10,4,3],ne_rhs=[3,10,4,3]", buildSolveTriangular},
};

} // namespace

Node mulMat(GraphBuilder& graph, Node a, Node b) {
    const auto neA = graph.ne(a);
    const auto neB = graph.ne(b);
    graph.addFlop({2, neA[1], graph.elements(b)});
    graph.tolerate(kProductNmse);
    return graph.op("MUL_MAT", "f32", {neA[1], neB[1], neB[2], neB[3]}, {a, b});
}

Node mulMatId(GraphBuilder& graph, Node experts, Node b, Node ids) {
    const auto ne = graph.ne(experts);
    const auto picks = graph.ne(ids);
    graph.addFlop({2, ne[0], ne[1], picks[0], picks[1]});
    graph.tolerate(kProductNmse);
    // Each token picks at random, so this share of the experts is expected to stay unread.
    const double missedByOne = 1 - static_cast<double>(picks[0]) / static_cast<double>(ne[2]);
    const double unread = std::pow(missedByOne, static_cast<double>(picks[1]));
    graph.touches(experts, graph.denseBytes(experts) * (1 - unread));
    return graph.op("MUL_MAT_ID", "f32", {ne[1], picks[0], picks[1], 1}, {experts, b, ids});
}

Node expertIds(GraphBuilder& graph, int64_t experts, int64_t used, int64_t tokens) {
    const Node ranking = graph.indices({experts, tokens, 1, 1}, experts, Fill::Kind::Distinct);
    return used == experts ? ranking : graph.window(ranking, {used, tokens, 1, 1});
}

std::span<const OpSpec> matrixOps() { return kOps; }

} // namespace opscope
