// Attention, and the recurrent layers that stand in for it.

#include "kernels/ggml/ops/op_call.h"

#include <algorithm>

namespace opscope::ggml {
namespace {

using Call = const OpCall&;

Tensor* softMax(Call c) {
    Tensor* result =
        c.makeFrom<2>(c.orInPlace("ggml_soft_max_ext"), c.real("scale"), c.real("max_bias"));
    if (c.source(2) != nullptr) {
        c.library.call("ggml_soft_max_add_sinks", result, c.source(2));
    }
    return result;
}

Tensor* flashAttention(Call c) {
    Tensor* result = c.apply<4>(c.real("scale"), c.real("max_bias"), c.real("logit_softcap"));
    if (c.source(4) != nullptr) {
        c.library.call("ggml_flash_attn_ext_add_sinks", result, c.source(4));
    }
    c.library.call("ggml_flash_attn_ext_set_prec", result, c.integer("prec"));
    return result;
}

Tensor* rope(Call c) {
    constexpr int interleaved = 40;
    const bool hasSections = !paramValues(c.node, "sections").empty();
    const bool isBackward = std::string_view(c.node.op) == "ROPE_BACK";
    const auto function =
        c.orInPlace(std::string(hasSections ? "ggml_rope_multi" : "ggml_rope_ext") +
                    (isBackward ? "_back" : ""));
    const auto make = [&](auto... maybeSections) {
        return c.makeFrom<3>(function, c.integer("n_dims"), maybeSections..., c.integer("mode"),
                             c.integer("n_ctx_orig"), c.real("freq_base"), c.real("freq_scale"),
                             c.real("ext_factor"), c.real("attn_factor"), c.real("beta_fast"),
                             c.real("beta_slow"));
    };
    if (c.integer("mode") == interleaved) {
        c.needs("ggml_expm1", "interleaved ROPE");
    }
    int sections[] = {c.integer("sections", 0), c.integer("sections", 1), c.integer("sections", 2),
                      c.integer("sections", 3)};
    Tensor* result = hasSections ? make(&sections[0]) : make();
    if (const int offset = c.integer("n_offs")) {
        c.library.call<Tensor*>("ggml_rope_set_offset", result, offset);
    }
    return result;
}

/// The number of states to keep became a last argument in 2026. Older builds ignore it and keep
/// one, so for any other number their result has another shape, and the case is unsupported.
int64_t snapshots(Call c) { return std::max<int64_t>(c.param<int64_t>("K"), 1); }

Tensor* ssmScan(Call c) {
    c.needs("ggml_geglu_erf", "SSM_SCAN with state ids");
    return c.apply<7>(snapshots(c));
}

/// The state is a square per head, except in builds before June 2026, which want one row of it.
Tensor* deltaNet(Call c) {
    const int64_t* v = c.source(2)->ne;
    const bool wantsSquares = c.has("ggml_col2im_1d");
    Tensor* state = c.source(5);
    const int64_t row = v[0] * v[0] * v[1];
    if (wantsSquares == (state->ne[0] == row)) {
        state = wantsSquares ? c.make("ggml_reshape_4d", state, v[0], v[0], v[1], v[3])
                             : c.make("ggml_reshape_3d", state, row, int64_t{1}, v[3]);
        if (c.source(5)->buffer != nullptr) {
            c.library.call("ggml_backend_view_init", state);
        }
    }
    return c.apply<5>(state, snapshots(c));
}

constexpr OpBuilder kBuilders[] = {
    {"SOFT_MAX", softMax},
    {"SOFT_MAX_BACK",
     [](Call c) {
         return c.makeFrom<2>("ggml_soft_max_ext_back", c.real("scale"), c.real("max_bias"));
     }},
    {"DIAG_MASK_INF", [](Call c) { return c.apply<1>(c.integer("n_past")); }},
    {"FLASH_ATTN_EXT", flashAttention},
    {"ROPE ROPE_BACK", rope},
    {"SSM_CONV DSV4_HC_PRE", [](Call c) { return c.apply<2>(); }},
    {"LIGHTNING_INDEXER DSV4_HC_POST", [](Call c) { return c.apply<4>(); }},
    {"DSV4_HC_COMB", [](Call c) { return c.apply<3>(c.real("eps"), c.integer("n_iter")); }},
    {"SSM_SCAN", ssmScan},
    {"RWKV_WKV6", [](Call c) { return c.apply<6>(); }},
    {"RWKV_WKV7", [](Call c) { return c.apply<7>(); }},
    {"GATED_LINEAR_ATTN", [](Call c) { return c.apply<5>(c.real("scale")); }},
    {"GATED_DELTA_NET", deltaNet},
};

} // namespace

std::span<const OpBuilder> sequenceBuilders() { return kBuilders; }

} // namespace opscope::ggml
