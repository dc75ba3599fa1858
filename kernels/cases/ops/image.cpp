#include "kernels/cases/ops/families.h"
#include "kernels/cases/syntax.h"

namespace opscope {
namespace {

void buildPool(const Args& args, GraphBuilder& graph) {
    auto ne = args.shape("ne_input");
    const Node x = graph.input(args.type("type_input"), ne);
    std::vector<std::pair<std::string, int64_t>> windows;
    for (size_t axis = 0; axis < (args.op() == "POOL_2D" ? 2 : 1); ++axis) {
        const auto read = [&](const char* letter, int64_t least) {
            const auto key = letter + std::to_string(axis);
            return windows.emplace_back(key, args.integer(key, least)).second;
        };
        const int64_t size = read("k", 1);
        const int64_t stride = read("s", 1);
        const int64_t padding = read("p", 0);
        ne[axis] = (ne[axis] + 2 * padding - size + stride) / stride;
    }
    const Node result =
        graph.op(args.op(), "f32", ne, {x}, {{"op", args.choice("pool_type", {"max", "avg"})}});
    for (const auto& [key, value] : windows) {
        graph.addParam(result, {key, value});
    }
}

/// ggml's numbers for the ways to interpolate. Older builds print these.
constexpr std::pair<std::string_view, int64_t> kScaleModes[] = {
    {"nearest", 0},
    {"bilinear", 1},
    {"bicubic", 2},
    {"nearest|align_corners", 256},
    {"bilinear|align_corners", 257},
    {"bicubic|align_corners", 258},
    {"bilinear|antialias", 513},
    {"bilinear|align_corners|antialias", 769},
};

void upscale(const Args& args, GraphBuilder& graph, Node x, const Shape& ne) {
    for (const auto& [name, mode] : kScaleModes) {
        if (args.word("mode") == name) {
            graph.op("UPSCALE", "f32", ne, {x}, {{"mode", mode}});
            return;
        }
    }
    require(false, "mode must be nearest, bilinear or bicubic, then maybe |align_corners, "
                   "and for bilinear maybe |antialias");
}

void buildUpscale(const Args& args, GraphBuilder& graph) {
    Node x = graph.input(args.typeAmong({"f32"}), args.shape());
    x = args.flag("transpose") ? graph.transpose(x) : x;
    const int64_t factor = args.count("scale_factor");
    upscale(args, graph, x, times(graph.ne(x), {factor, factor, 1, 1}));
}

void buildInterpolate(const Args& args, GraphBuilder& graph) {
    upscale(args, graph, graph.input(args.typeAmong({"f32"}), args.shape()), args.shape("ne_tgt"));
}

void moderniseUpscale(Case& opCase) {
    for (auto& [key, value] : opCase.params) {
        for (const auto& [name, mode] : kScaleModes) {
            if (key == "mode" && readInteger(value) == mode) {
                value = name;
            }
        }
    }
}

void pad(const Args& args, GraphBuilder& graph, Node x, const Shape& left, const Shape& right) {
    auto ne = graph.ne(x);
    for (size_t axis = 0; axis < 4; ++axis) {
        ne[axis] += left[axis] + right[axis];
    }
    const Node result =
        graph.op("PAD", args.type(), ne, {x}, {{"circular", args.flag("circular")}});
    for (size_t axis = 0; axis < 4; ++axis) {
        graph.addParam(result, {"lp" + std::to_string(axis), left[axis]});
        graph.addParam(result, {"rp" + std::to_string(axis), right[axis]});
    }
}

void buildPad(const Args& args, GraphBuilder& graph) {
    pad(args, graph, graph.input(args.type(), args.shape("ne_a")), {},
        {args.integer("pad_0", 0), args.integer("pad_1", 0), 0, 0});
}

void buildPadBothEnds(const Args& args, GraphBuilder& graph) {
    auto ne = args.shape("ne_a");
    Node x = graph.input(args.type(), ne);
    Shape left{};
    Shape right{};
    for (size_t axis = 0; axis < 4; ++axis) {
        left[axis] = args.integer("lp" + std::to_string(axis), 0);
        right[axis] = args.integer("rp" + std::to_string(axis), 0);
        ne[axis] = (ne[axis] + 1) / 2;
    }
    if (const int64_t transform = args.integer("tfrm", 0, 2); transform != 0) {
        x = transform == 1 ? graph.window(x, ne) : graph.permute(x, {2, 1, 0, 3});
    }
    pad(args, graph, x, left, right);
}

void modernisePad(Case& opCase) { renameKey(opCase, "v", "tfrm"); }

/// test-backend-ops makes a matrix, whatever the last two sizes are.
void buildReflect(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape("ne_a");
    const int64_t left = args.integer("pad_0", 0, ne[0] - 1);
    const int64_t right = args.integer("pad_1", 0, ne[0] - 1);
    graph.op(args.op(), "f32", {left + ne[0] + right, ne[1], 1, 1},
             {graph.input(args.typeAmong({"f32"}), {ne[0], ne[1], 1, 1})},
             {{"p0", left}, {"p1", right}});
}

void buildTimesteps(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape("ne_a");
    const int64_t width = args.count("dim");
    graph.op(args.op(), "f32", {width, ne[0], 1, 1}, {graph.input(args.type(), ne)},
             {{"dim", width}, {"max_period", args.count("max_period")}});
}

constexpr OpSpec kOps[] = {
    {"POOL_1D", "pool_type=avg,type_input=f32,ne_input=[10,1,1,1],k0=3,s0=3,p0=0", buildPool},
    {"POOL_2D", "pool_type=avg,type_input=f32,ne_input=[10,10,3,1],k0=3,k1=3,s0=1,s1=1,p0=1,p1=1",
     buildPool},
    {"UPSCALE", "type=f32,ne=[512,512,3,1],scale_factor=2,mode=nearest,transpose=?0", buildUpscale,
     moderniseUpscale},
    {"UPSCALE", "type=f32,ne=[2,5,7,11],ne_tgt=[5,7,11,13],mode=nearest", buildInterpolate,
     moderniseUpscale},
    {"PAD", "type=f32,ne_a=[512,512,1,1],pad_0=1,pad_1=1,circular=?0", buildPad},
    {"PAD",
     "type=f32,ne_a=[512,512,3,1],lp0=1,rp0=1,lp1=1,rp1=1,lp2=1,rp2=1,lp3=1,rp3=1,tfrm=?0,"
     "circular=?0",
     buildPadBothEnds, modernisePad},
    {"PAD_REFLECT_1D", "type=f32,ne_a=[512,34,2,1],pad_0=10,pad_1=9", buildReflect},
    {"TIMESTEP_EMBEDDING", "type=f32,ne_a=[2,1,1,1],dim=320,max_period=10000", buildTimesteps},
};

} // namespace

std::span<const OpSpec> imageOps() { return kOps; }

} // namespace opscope
