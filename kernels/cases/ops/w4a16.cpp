// 4-bit weights times 16-bit activations, as GPTQ and AWQ checkpoints have them. ggml has no such
// op.
//
// The sources are the codes, two to a byte with the even one low; the activations; the experts'
// numbers, if there are several; the scales; and the zero points, without which they are all 8.

#include "kernels/cases/ops/families.h"

namespace opscope {
namespace {

void buildW4a16(const Args& args, GraphBuilder& graph) {
    const auto& type = args.typeAmong({"bf16", "f16"});
    const int64_t m = args.count("m");
    const int64_t k = args.count("k");
    const int64_t tokens = args.count("n");
    const int64_t experts = args.count("n_mats");
    const int64_t used = args.integer("n_used", 1, experts);
    const int64_t group = args.integer("group");
    require(m % 8 == 0 && k % 128 == 0, "m must be a multiple of 8, and k of 128");
    require(group == 32 || group == 64 || group == 128 || group == -1,
            "group must be 32, 64 or 128, or -1 for one scale a row");

    const Shape groups{group < 0 ? 1 : k / group, m, experts, 1};
    const Node codes = graph.weight("i8", {k / 2, m, experts, 1}, within(128));
    const Node scales = graph.weight(type, groups, between(0.05, 0.15));
    const Node zeros = args.flag("zp") ? graph.weight("i8", groups, between(0, 16)) : kAbsent;
    const Node ids = experts > 1 ? expertIds(graph, experts, used, tokens) : kAbsent;
    const auto columns = [&](int64_t width, int64_t perToken) {
        return experts > 1 ? Shape{width, perToken, tokens, 1} : Shape{width, tokens, 1, 1};
    };
    const Node x = graph.input(type, columns(k, args.flag("b") ? 1 : used));
    graph.op("MUL_MAT_W4A16", type, columns(m, used), {codes, x, ids, scales, zeros});

    graph.addFlop({2, k, m, used, tokens});
    graph.tolerate(kProductNmse);
    const double read = shareOfExpertsRead(experts, used, tokens);
    graph.touches(codes, graph.denseBytes(codes) * read);
    graph.touches(scales, graph.denseBytes(scales) * read);
    if (zeros != kAbsent) {
        graph.touches(zeros, graph.denseBytes(zeros) / 2 * read); // Checkpoints pack them in pairs.
    }
}

constexpr OpSpec kOps[] = {
    {"MUL_MAT_W4A16", "type=bf16,m=256,n=16,k=256,group=128,zp=1,n_mats=?1,n_used=?1,b=?0",
     buildW4a16},
};

} // namespace

std::span<const OpSpec> w4a16Ops() { return kOps; }

} // namespace opscope
