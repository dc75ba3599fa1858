#include "kernels/cases/ops/families.h"

#include <cmath>

namespace opscope {
namespace {

void buildSsmConv(const Args& args, GraphBuilder& graph) { ssmConv(args, graph); }

void buildSsmScan(const Args& args, GraphBuilder& graph) {
    const auto& type = args.type();
    const int64_t stateSize = args.count("d_state");
    const int64_t headSize = args.count("head_dim");
    const int64_t heads = args.count("n_head");
    const int64_t groups = args.count("n_group");
    const int64_t tokens = args.count("n_seq_tokens");
    const int64_t sequences = args.count("n_seqs");
    const int64_t snapshots = args.count("K");
    const bool overlaps = args.flag("xbc_overlap");
    require(heads % groups == 0, "n_head must be a multiple of n_group");
    require(headSize > 1 || snapshots == 1, "K above 1 needs head_dim above 1");
    require(!overlaps || headSize == stateSize, "xbc_overlap needs head_dim equal to d_state");

    const Node state = graph.input(type, {stateSize, headSize, heads, sequences});
    const Node steps = graph.input(type, {heads, tokens, sequences, 1});
    const Node decay =
        graph.input(type, {headSize > 1 ? 1 : stateSize, heads, 1, 1}, between(-1, -0.5));
    const Node shared =
        overlaps ? graph.input(type, {stateSize, heads, tokens, 2 * sequences}) : kAbsent;
    const auto operand = [&](int64_t size, int64_t count, uint64_t place) {
        const Shape ne{size, count, tokens, sequences};
        return overlaps ? graph.window(shared, ne, place * graph.nb(shared)[3])
                        : graph.input(type, ne);
    };
    const Node x = operand(headSize, heads, 1);
    const Node b = operand(stateSize, groups, 0);
    const Node c = operand(stateSize, groups, 2);
    const Node ids = graph.indices({sequences, 1, 1, 1}, sequences, Fill::Kind::Distinct);
    const int64_t size = graph.elements(x) + product({snapshots, graph.elements(state)});
    graph.op("SSM_SCAN", "f32", {size, 1, 1, 1}, {state, x, steps, decay, b, c, ids},
             {{"K", snapshots}});
    graph.tolerate(headSize > 1 ? 2e-7 : 1e-7);
}

/// The linear attentions give a row per token, followed by the new states.
void buildLinearAttention(const Args& args, GraphBuilder& graph) {
    const int64_t size = args.count("head_size");
    const int64_t heads = args.count("head_count");
    const int64_t sequences = args.count("n_seqs");
    const int64_t tokens = args.count("n_seq_tokens") * sequences;
    const auto perToken = [&] { return graph.input(args.type(), {size, heads, tokens, 1}); };
    const Node state = graph.input(args.type(), {product({size, size, heads}), sequences, 1, 1});
    const Shape ne{size * heads, tokens + size * sequences, 1, 1};
    if (args.op() == "RWKV_WKV6") {
        const Node bonus = graph.input(args.type(), {size, heads, 1, 1});
        graph.op(args.op(), "f32", ne,
                 {perToken(), perToken(), perToken(), bonus, perToken(), state});
    } else if (args.op() == "RWKV_WKV7") {
        // Without unit length the state would grow without bound.
        const auto unit = [&] { return graph.map("L2_NORM", {perToken()}, {{"eps", 1e-7}}); };
        graph.op(args.op(), "f32", ne,
                 {perToken(), perToken(), perToken(), perToken(), unit(), unit(), state});
    } else {
        graph.op(args.op(), "f32", ne, {perToken(), perToken(), perToken(), perToken(), state},
                 {{"scale", 1 / std::sqrt(static_cast<double>(size))}});
    }
}

void buildDeltaNet(const Args& args, GraphBuilder& graph) {
    const auto& type = args.typeAmong({"f32"});
    const int64_t size = args.count("head_size");
    const int64_t keyHeads = args.count("head_count");
    const int64_t heads = keyHeads * args.count("v_repeat");
    const int64_t tokens = args.count("n_seq_tokens");
    const int64_t sequences = args.count("n_seqs");
    const auto operand = [&](int64_t count, Fill fill) {
        return args.flag("permuted")
                   ? graph.permute(graph.input(type, {size, tokens, count, sequences}, fill),
                                   {0, 2, 1, 3})
                   : graph.input(type, {size, count, tokens, sequences}, fill);
    };
    const auto unit = [&] {
        return graph.map("L2_NORM", {operand(keyHeads, {})}, {{"eps", 1e-6}});
    };
    const Node state = graph.input(type, {size, size, heads, sequences});
    const int64_t rows = tokens * sequences + product({args.count("K"), size, sequences});
    graph.op(args.op(), "f32", {size * heads, rows, 1, 1},
             {unit(), unit(), operand(heads, between(-0.3, 5)),
              graph.input(type, {args.flag("kda") ? size : 1, heads, tokens, sequences},
                          between(-20, -1e-4)),
              graph.input(type, {1, heads, tokens, sequences}, between(0, 1)), state},
             {{"K", args.count("K")}});
}

/// DeepSeek V4's hyper-connections mix this many residual streams.
constexpr int64_t kStreams = 4;

void buildStreamMixing(const Args& args, GraphBuilder& graph) {
    constexpr int64_t mixes = (2 + kStreams) * kStreams;
    const int64_t tokens = args.count("n_tokens");
    graph.op(args.op(), "f32", {kStreams, kStreams, tokens, 1},
             {graph.input("f32", {mixes, tokens, 1, 1}, within(2)),
              graph.input("f32", {3, 1, 1, 1}, within(0.5)),
              graph.input("f32", {mixes, 1, 1, 1}, within(0.25))},
             {{"eps", args.epsilon()}, {"n_iter", args.count("n_iter")}});
}

void buildStreamEnds(const Args& args, GraphBuilder& graph) {
    const int64_t tokens = args.count("n_tokens");
    const Shape merged{args.count("n_embd"), tokens, 1, 1};
    const Shape apart{merged[0], kStreams, tokens, 1};
    const Node streams = graph.input("f32", apart);
    const Node weights = graph.input("f32", {kStreams, tokens, 1, 1}, between(0, 1));
    if (args.op() == "DSV4_HC_PRE") {
        graph.op(args.op(), "f32", merged, {streams, weights});
    } else {
        graph.op(args.op(), "f32", apart,
                 {graph.input("f32", merged), streams, weights,
                  graph.input("f32", {kStreams, kStreams, tokens, 1}, between(0, 1))});
    }
}

constexpr OpSpec kOps[] = {
    {"SSM_CONV", "type=f32,ne_a=[10,64,2,1],ne_b=[4,64,1,1]", buildSsmConv},
    {"SSM_SCAN",
     "type=f32,d_state=32,head_dim=1,n_head=32,n_group=1,n_seq_tokens=32,n_seqs=32,xbc_overlap=?0,"
     "K=?1",
     buildSsmScan},
    {"RWKV_WKV6,RWKV_WKV7,GATED_LINEAR_ATTN",
     "type=f32,head_count=32,head_size=64,n_seq_tokens=32,n_seqs=1", buildLinearAttention},
    {"GATED_DELTA_NET",
     "type=f32,head_count=4,head_size=16,n_seq_tokens=1,n_seqs=1,v_repeat=?1,permuted=?0,kda=?0,K=?"
     "1",
     buildDeltaNet},
    {"DSV4_HC_COMB", "n_tokens=17,n_iter=4,eps=0.000001", buildStreamMixing},
    {"DSV4_HC_PRE,DSV4_HC_POST", "n_embd=31,n_tokens=17", buildStreamEnds},
};

} // namespace

Node ssmConv(const Args& args, GraphBuilder& graph) {
    const auto signal = args.shape("ne_a");
    const auto filter = args.shape("ne_b");
    require(filter == Shape{filter[0], signal[1], 1, 1} && signal[3] == 1,
            "ne_a must be [length,channels,sequences] and ne_b [size,channels]");
    return graph.op("SSM_CONV", "f32", {signal[1], signal[0] - filter[0] + 1, signal[2], 1},
                    {graph.input(args.type(), signal), graph.input(args.type(), filter)});
}

std::span<const OpSpec> recurrentOps() { return kOps; }

} // namespace opscope
