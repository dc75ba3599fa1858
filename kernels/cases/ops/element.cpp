#include "kernels/cases/ops/families.h"

#include <cmath>

namespace opscope {
namespace {

/// Wide enough to reach the ranges where an activation overflows if it is written naively.
constexpr Fill kWide = within(150);

void buildBinary(const Args& args, GraphBuilder& graph) {
    const auto& type = args.type();
    const auto ne = args.shape();
    const bool isProduct = args.op() == "MUL" || args.op() == "DIV";
    const Fill fill = isProduct ? between(0.9, 1.1) : Fill{};
    const bool isPermuted = args.flag("perm1");
    const bool overlaps = args.flag("src_overlap");
    require(!overlaps || (ne[3] >= 3 && !isPermuted), "src_overlap needs ne[3] >= 3, and no perm1");

    const Node a = graph.input(type, times(ne, args.shape("nr")), fill);
    const int64_t third = ne[3] / 3;
    const Shape twoThirds{ne[0], ne[1], ne[2], 2 * third};
    const auto addOperand = [&] {
        if (isPermuted) {
            return graph.permute(graph.input(type, {ne[1], ne[2], ne[0], ne[3]}, fill),
                                 {1, 2, 0, 3});
        }
        return overlaps ? graph.window(a, twoThirds, third * graph.nb(a)[3])
                        : graph.input(type, ne, fill);
    };
    // Operands come first, so that the ops stand in a row and a backend can fuse them.
    std::vector<Node> operands(args.integer("nf", 1, 16));
    for (Node& operand : operands) {
        operand = addOperand();
    }
    Node result = overlaps ? graph.window(a, twoThirds) : a;
    for (const Node operand : operands) {
        result = graph.map(args.op(), {result, operand});
    }
}

void buildScale(const Args& args, GraphBuilder& graph) {
    graph.map("SCALE", {graph.input(args.type(), args.shape())},
              {{"s", args.real("scale")}, {"b", args.real("bias")}}, args.flag("inplace"));
}

void buildUnary(const Args& args, GraphBuilder& graph) {
    const bool grows = args.op() == "EXP" || args.op() == "EXPM1";
    graph.map(args.op(), {inputOrCorner(graph, args.type(), args.shape("ne_a"), args.flag("v"),
                                        {3, 2, 5, 4}, grows ? within(10) : kWide)});
}

/// The ops that ggml does not count among its unary ops, each on inputs within its domain.
void buildFunction(const Args& args, GraphBuilder& graph) {
    const Fill fill = args.op() == "SQRT"  ? between(50, 100)
                      : args.op() == "LOG" ? between(0.9, 1.1)
                      : args.op() == "SQR" ? Fill{}
                                           : within(6.5);
    graph.map(args.op(), {graph.input(args.type(), args.shape(), fill)});
}

void buildXielu(const Args& args, GraphBuilder& graph) {
    const Node x =
        inputOrCorner(graph, args.type(), args.shape("ne_a"), args.flag("v"), {3, 2, 5, 4});
    graph.map("XIELU", {x}, {{"alpha_n", 4}, {"alpha_p", 20}, {"beta", 0.5}, {"eps", 1e-7}});
}

void buildAddScalar(const Args& args, GraphBuilder& graph) {
    graph.map("ADD1",
              {graph.input(args.type(), args.shape()), graph.input(args.type(), {1, 1, 1, 1})});
}

void buildClamp(const Args& args, GraphBuilder& graph) {
    const Node x = graph.input(args.type(), args.shape());
    graph.into(x, "CLAMP", {x}, {{"min", args.real("min")}, {"max", args.real("max")}});
}

void buildLeakyRelu(const Args& args, GraphBuilder& graph) {
    const Node x = graph.input(args.type(), args.shape("ne_a"));
    graph.into(x, "LEAKY_RELU", {x}, {{"negative_slope", args.real("negative_slope")}});
}

void buildFill(const Args& args, GraphBuilder& graph) {
    const Node x = graph.input(args.typeAmong({"f32", "f16"}), args.shape());
    graph.map("FILL", {x}, {{"c", args.real("c")}});
    graph.touches(x, 0);
}

void buildRange(const Args& args, GraphBuilder& graph) {
    const auto start = static_cast<float>(args.real("start"));
    const auto stop = static_cast<float>(args.real("stop"));
    const auto step = static_cast<float>(args.real("step"));
    require(stop > start && step > 0 && (stop - start) / step < 0x1p31F,
            "start must be below stop, and step must cover that in fewer than 2^31 steps");
    const auto steps = static_cast<int64_t>(std::ceil((stop - start) / step));
    graph.op("ARANGE", args.typeAmong({"f32"}), {steps, 1, 1, 1}, {},
             {{"start", start}, {"stop", stop}, {"step", step}});
}

void moderniseUnary(Case& opCase) { renameKey(opCase, "ne", "ne_a"); }

Node gluInput(const Args& args, GraphBuilder& graph) {
    return inputOrCorner(graph, args.type(), args.shape("ne_a"), args.flag("v"), {3, 1, 1, 1},
                         kWide);
}

void buildGlu(const Args& args, GraphBuilder& graph) {
    auto ne = args.shape("ne_a");
    ne[0] /= 2;
    graph.op(args.op(), args.type(), ne, {gluInput(args, graph), kAbsent},
             {{"swapped", args.flag("swapped")}});
}

void buildSplitGlu(const Args& args, GraphBuilder& graph) {
    require(args.word("split").empty(), "split takes no value");
    graph.map(args.op(), {gluInput(args, graph), gluInput(args, graph)}, {{"swapped", 0}});
}

void buildSwigluOai(const Args& args, GraphBuilder& graph) {
    graph.map(args.op(), {gluInput(args, graph), gluInput(args, graph)},
              {{"swapped", 0}, {"alpha", args.real("alpha")}, {"limit", args.real("limit")}});
}

constexpr std::string_view kGlus = "REGLU,GEGLU,SWIGLU,GEGLU_ERF,GEGLU_QUICK";

constexpr OpSpec kOps[] = {
    {"ADD,SUB,MUL,DIV", "type=f32,ne=[10,10,1,1],nr=?[1,1,1,1],nf=?1,perm1=?0,src_overlap=?0",
     buildBinary},
    {"SCALE", "type=f32,ne=[10,10,10,10],scale=2.0,bias=?0.0,inplace=?0", buildScale},
    {"ABS,SGN,NEG,STEP,TANH,ELU,RELU,SIGMOID,GELU,GELU_QUICK,GELU_ERF,SILU,HARDSWISH,HARDSIGMOID,"
     "EXP,EXPM1,SOFTPLUS,FLOOR,CEIL,ROUND,TRUNC",
     "type=f32,ne_a=[128,2,2,2],v=?0", buildUnary, moderniseUnary},
    {"XIELU", "type=f32,ne_a=[128,2,2,2],v=?0", buildXielu, moderniseUnary},
    {"SQR,SQRT,LOG,SIN,COS", "type=f32,ne=[10,5,4,3]", buildFunction},
    {"ADD1", "type=f32,ne=[10,5,4,3]", buildAddScalar},
    {"CLAMP", "type=f32,ne=[10,5,4,3],min=-0.5,max=0.5", buildClamp},
    {"LEAKY_RELU", "type=f32,ne_a=[10,5,4,3],negative_slope=0.1", buildLeakyRelu},
    {"FILL", "type=f32,ne=[10,10,4,3],c=0.0", buildFill},
    {"ARANGE", "type=f32,start=0.0,stop=10.0,step=1.0", buildRange},
    {kGlus, "type=f32,ne_a=[128,2,2,2],v=?0,swapped=?0", buildGlu},
    {kGlus, "type=f32,ne_a=[128,2,2,2],v=?0,split", buildSplitGlu},
    {"SWIGLU_OAI", "type=f32,ne_a=[128,2,2,2],v=?0,alpha=1.702,limit=7.0", buildSwigluOai},
};

} // namespace

std::span<const OpSpec> elementOps() { return kOps; }

} // namespace opscope
