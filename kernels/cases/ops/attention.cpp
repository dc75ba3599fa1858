#include "kernels/cases/ops/families.h"

#include <cmath>

namespace opscope {
namespace {

void buildSoftMax(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape();
    const auto repeats = args.shape("nr23");
    const auto full = times(ne, {1, 1, repeats[0], repeats[1]});
    const double maxBias = args.real("max_bias");
    require(maxBias <= 0 || args.flag("mask"), "max_bias needs mask=1");
    const auto& maskType = args.typeAmong({"f32", "f16"}, "m_prec");

    const Node x = graph.input(args.type(), full);
    const Node mask = args.flag("mask") ? graph.input(maskType, ne) : kAbsent;
    const Node sinks = args.flag("sinks") ? graph.input("f32", {full[2], 1, 1, 1}) : kAbsent;
    graph.map("SOFT_MAX", {x, mask, sinks}, {{"scale", args.real("scale")}, {"max_bias", maxBias}},
              args.flag("inplace"));
    graph.tolerate(1e-6);
}

Node ropeInput(const Args& args, GraphBuilder& graph) {
    const auto ne = args.shape("ne_a");
    const int64_t layout = args.integer("v", 0, 2);
    if (layout == 2) {
        const Node whole = graph.input(args.type(), times(ne, {2, 1, 1, 1}));
        return graph.window(whole, ne, graph.nb(whole)[1] / 2);
    }
    return inputOrCorner(graph, args.type(), ne, layout == 1, {2, 4, 3, 1});
}

void buildRope(const Args& args, GraphBuilder& graph) {
    const Rotation rotation{.dims = args.count("n_dims"),
                            .mode = args.integer("mode", 0),
                            .positions = args.count("n_ctx"),
                            .freqScale = args.real("fs"),
                            .extFactor = args.real("ef"),
                            .attnFactor = args.real("af"),
                            .hasFactors = args.flag("ff"),
                            // ggml has no ROPE_BACK in place.
                            .isInPlace = args.flag("inplace") && args.op() == "ROPE"};
    const Node result = rope(graph, args.op(), ropeInput(args, graph), rotation);
    if (const int64_t offset = args.integer("n_offs", 0, graph.ne(result)[0] - rotation.dims)) {
        require(offset % 2 == 0 && rotation.mode != 24, "n_offs must be even, and mode not 24");
        graph.addParam(result, {"n_offs", offset});
    }
}

void moderniseRope(Case& opCase) { renameKey(opCase, "ne", "ne_a"); }

/// A tensor that is stored with its axes in another order, and maybe as half of a cache.
Node attentionInput(GraphBuilder& graph, std::string_view type, const Shape& ne, const Shape& axes,
                    bool isView) {
    Shape stored{};
    for (size_t axis = 0; axis < 4; ++axis) {
        stored[axis] = ne[axes[axis]];
    }
    return graph.permute(inputOrCorner(graph, type, stored, isView, {1, 2, 1, 1}), axes);
}

/// Builds before December 2025 insist on spare rows, and later ones ignore them.
Node attentionMask(GraphBuilder& graph, int64_t cached, int64_t tokens, int64_t sequences) {
    constexpr int64_t padding = 64;
    const int64_t rows = (tokens + padding - 1) / padding * padding;
    const Node mask = graph.input("f16", {cached, rows, 1, sequences}, kMask);
    graph.touches(mask,
                  graph.denseBytes(mask) / static_cast<double>(rows) * static_cast<double>(tokens));
    return mask;
}

void buildFlashAttention(const Args& args, GraphBuilder& graph) {
    const auto& typeK = args.type("type_K");
    const auto& typeV = args.type("type_V");
    const int64_t sizeK = paddedToBlocks(typeK, args.count("hsk"));
    const int64_t sizeV = paddedToBlocks(typeV, args.count("hsv"));
    const auto repeats = args.shape("nr23");
    const int64_t kvHeads = args.count("nh");
    const int64_t heads = kvHeads * repeats[0];
    const int64_t sequences = repeats[1];
    const int64_t cached = args.count("kv");
    const int64_t tokens = args.count("nb");
    const auto axes = args.axes("permute");
    const bool isView = args.flag("kv_view");
    const bool isShared = args.flag("v_is_view_of_k");
    const double maxBias = args.real("max_bias");
    const bool isPrecise = args.choice("prec", {"def", "f32"}) == 1;
    require(maxBias <= 0 || args.flag("mask"), "max_bias needs mask=1");
    require(axes[0] == 0, "permute must keep axis 0 in place");
    require(!isShared || (typeK == typeV && sizeV <= sizeK),
            "v_is_view_of_k needs equal types, and hsv no larger than hsk");

    const Shape neV{sizeV, cached, kvHeads, sequences};
    const Node q = attentionInput(graph, "f32", {sizeK, tokens, heads, sequences}, axes, false);
    const Node k = attentionInput(graph, typeK, {sizeK, cached, kvHeads, sequences}, axes, isView);
    const Node v =
        isShared ? graph.window(k, neV) : attentionInput(graph, typeV, neV, axes, isView);
    const Node mask = args.flag("mask") ? attentionMask(graph, cached, tokens, sequences) : kAbsent;
    const Node sinks =
        args.flag("sinks") ? graph.input("f32", {heads, 1, 1, 1}, within(10)) : kAbsent;
    graph.op("FLASH_ATTN_EXT", "f32", {sizeV, heads, tokens, sequences}, {q, k, v, mask, sinks},
             {{"scale", 1 / std::sqrt(static_cast<float>(args.count("hsk")))},
              {"max_bias", maxBias},
              {"logit_softcap", args.real("logit_softcap")},
              {"prec", isPrecise ? 10 : 0}});
    if (isShared) {
        graph.touches(v, 0);
    }
    graph.addFlop({2, heads, sequences, tokens, cached, args.count("hsk") + args.count("hsv")});
    graph.tolerate(kProductNmse);
}

void splitKey(Case& opCase, std::string_view old, std::string_view first, std::string_view second) {
    if (const auto value = takeKey(opCase, old)) {
        offerKey(opCase, first, *value);
        offerKey(opCase, second, *value);
    }
}

void moderniseFlashAttention(Case& opCase) {
    splitKey(opCase, "hs", "hsk", "hsv");
    splitKey(opCase, "type_KV", "type_K", "type_V");
    renameKey(opCase, "nr", "nr23");
}

void buildCausalMask(const Args& args, GraphBuilder& graph) {
    graph.map("DIAG_MASK_INF", {graph.input(args.type(), args.shape())},
              {{"n_past", args.integer("n_past", 0)}});
}

void buildLightningIndexer(const Args& args, GraphBuilder& graph) {
    const int64_t size = args.count("hsk");
    const int64_t heads = args.count("nh");
    const int64_t cached = args.count("kv");
    const int64_t tokens = args.count("nb");
    const int64_t streams = args.count("ns");
    require(streams % args.count("nm") == 0, "ns must be a multiple of nm");
    graph.op("LIGHTNING_INDEXER", "f32", {cached, tokens, 1, streams},
             {graph.input("f32", {size, heads, tokens, streams}),
              graph.input(args.type("type_K"), {size, 1, cached, streams}),
              graph.input("f32", {heads, tokens, 1, streams}),
              graph.input("f16", {cached, tokens, 1, args.count("nm")}, kMask)});
    graph.addFlop({(2 * size + 2) * heads + 1, cached, tokens, streams});
    graph.tolerate(1e-6);
}

constexpr OpSpec kOps[] = {
    {"DIAG_MASK_INF", "type=f32,ne=[10,10,3,2],n_past=5", buildCausalMask},
    {"LIGHTNING_INDEXER", "hsk=128,nh=64,kv=256,nb=128,ns=?1,nm=?1,type_K=f16",
     buildLightningIndexer},
    {"SOFT_MAX",
     "type=f32,ne=[10,5,4,3],mask=?0,sinks=?0,m_prec=?f32,nr23=?[1,1],scale=?1.0,max_bias=?0.0,"
     "inplace=?0",
     buildSoftMax},
    {"ROPE,ROPE_BACK",
     "type=f32,ne_a=[10,5,3,1],n_dims=10,mode=0,n_ctx=?512,fs=?1.0,ef=?0.0,af=?1.0,ff=?0,v=?0,"
     "inplace=?0,n_offs=?0",
     buildRope, moderniseRope},
    {"FLASH_ATTN_EXT",
     "hsk=128,hsv=128,nh=32,nr23=?[1,1],kv=96,nb=8,mask=1,sinks=?0,max_bias=?0.0,"
     "logit_softcap=?0.0,prec=?f32,type_K=f16,type_V=f16,permute=?[0,1,2,3],kv_view=?1,"
     "v_is_view_of_k=?0",
     buildFlashAttention, moderniseFlashAttention},
};

} // namespace

Node softMax(GraphBuilder& graph, Node x) {
    return graph.map("SOFT_MAX", {x, kAbsent, kAbsent}, {{"scale", 1}, {"max_bias", 0}});
}

Node rope(GraphBuilder& graph, std::string_view op, Node x, const Rotation& rotation) {
    constexpr int64_t neox = 2, multi = 8, vision = 24, interleaved = 40;
    const auto ne = graph.ne(x);
    const int64_t mode = rotation.mode;
    const bool hasSections = mode == multi || mode == vision || mode == interleaved;
    require(mode == 0 || mode == neox || hasSections, "mode must be 0, 2, 8, 24 or 40");
    require(rotation.dims % 2 == 0 && ne[0] % 2 == 0 && rotation.dims <= ne[0],
            "n_dims and the row length must be even, and n_dims no larger");
    require(mode != vision || (rotation.dims == ne[0] && ne[0] % 4 == 0),
            "mode 24 needs n_dims equal to the row length, and a multiple of 4");
    require(!hasSections || rotation.dims >= 4, "this mode needs n_dims of at least 4");

    const Node positions =
        graph.indices({ne[2] * (hasSections ? 4 : 1), 1, 1, 1}, rotation.positions);
    const Node factors = rotation.hasFactors
                             ? graph.input("f32", {rotation.dims / 2, 1, 1, 1}, between(0.9, 1.1))
                             : kAbsent;
    const Node result = graph.map(op, {x, positions, factors},
                                  {{"n_dims", mode == vision ? rotation.dims / 2 : rotation.dims},
                                   {"mode", mode},
                                   {"n_ctx_orig", 0},
                                   {"freq_base", 10000},
                                   {"freq_scale", rotation.freqScale},
                                   {"ext_factor", rotation.extFactor},
                                   {"attn_factor", rotation.attnFactor},
                                   {"beta_fast", 1},
                                   {"beta_slow", 1}},
                                  rotation.isInPlace);
    if (hasSections) {
        const int64_t size = rotation.dims / (mode == vision ? 4 : 3);
        graph.addParam(result, {"sections", Shape{size, size, mode == vision ? 0 : size, 0}});
    }
    return result;
}

std::span<const OpSpec> attentionOps() { return kOps; }

} // namespace opscope
