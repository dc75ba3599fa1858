// Views, products, element-wise and row-wise ops, and data movement.

#include "kernels/ggml/ops/op_call.h"

namespace opscope::ggml {
namespace {

using Call = const OpCall&;

Tensor* view(Call c) {
    const auto& node = c.node;
    return c.makeFrom<1>("ggml_view_4d", node.ne[0], node.ne[1], node.ne[2], node.ne[3], node.nb[1],
                         node.nb[2], node.nb[3], c.param<size_t>("offset"));
}

Tensor* permute(Call c) {
    return c.makeFrom<1>("ggml_permute", c.integer("axes", 0), c.integer("axes", 1),
                         c.integer("axes", 2), c.integer("axes", 3));
}

Tensor* withResultShape(Call c, const char* function) {
    return c.makeFrom<1>(function, c.node.ne[0], c.node.ne[1], c.node.ne[2], c.node.ne[3]);
}

Tensor* mulMat(Call c) {
    Tensor* result = c.apply<2>();
    if (const int precision = c.integer("prec")) {
        c.library.call("ggml_mul_mat_set_prec", result, precision);
    }
    if (const int hint = c.integer("hint")) {
        c.library.call("ggml_mul_mat_set_hint", result, hint);
    }
    return result;
}

Tensor* glu(Call c) {
    if (c.source(1) != nullptr) {
        return c.makeFrom<2>(c.namesake() + "_split");
    }
    return c.makeFrom<1>(c.namesake() + (c.integer("swapped") != 0 ? "_swapped" : ""));
}

Tensor* scale(Call c) {
    return c.real("b") == 0
               ? c.apply<1>(c.real("s"))
               : c.makeFrom<1>(c.orInPlace("ggml_scale_bias"), c.real("s"), c.real("b"));
}

Tensor* patch(Call c) {
    return c.apply<2>(c.param<size_t>("nb1"), c.param<size_t>("nb2"), c.param<size_t>("nb3"),
                      c.param<size_t>("offset"));
}

Tensor* optimiserStep(Call c) {
    c.needs("ggml_gelu_erf", "this form of optimiser step");
    c.library.call("ggml_set_param", c.source(0));
    return c.node.sourceCount == 3 ? c.makeFrom<3>(c.namesake()) : c.makeFrom<5>(c.namesake());
}

constexpr OpBuilder kBuilders[] = {
    {"VIEW", view},
    {"PERMUTE", permute},
    {"TRANSPOSE", [](Call c) { return c.makeFrom<1>("ggml_transpose"); }},
    {"RESHAPE", [](Call c) { return withResultShape(c, "ggml_reshape_4d"); }},
    {"CONT", [](Call c) { return withResultShape(c, "ggml_cont_4d"); }},

    {kUnaryOps, [](Call c) { return c.apply<1>(); }},
    {"SQR SQRT LOG SIN COS SUM SUM_ROWS MEAN CUMSUM ARGMAX DUP DIAG",
     [](Call c) { return c.apply<1>(); }},
    {"ADD SUB MUL DIV ADD1 OUT_PROD GET_ROWS COUNT_EQUAL SILU_BACK CROSS_ENTROPY_LOSS",
     [](Call c) { return c.apply<2>(); }},
    {"MUL_MAT_ID ADD_ID CROSS_ENTROPY_LOSS_BACK", [](Call c) { return c.apply<3>(); }},

    {"MUL_MAT", mulMat},
    {"SOLVE_TRI", [](Call c) { return c.apply<2>(true, true, false); }},

    {kGluOps, glu},
    {"SWIGLU_OAI", [](Call c) { return c.apply<2>(c.real("alpha"), c.real("limit")); }},
    {"SCALE", scale},
    {"XIELU",
     [](Call c) {
         return c.apply<1>(c.real("alpha_n"), c.real("alpha_p"), c.real("beta"), c.real("eps"));
     }},
    {"CLAMP", [](Call c) { return c.makeFrom<1>("ggml_clamp", c.real("min"), c.real("max")); }},
    {"LEAKY_RELU",
     [](Call c) {
         return c.makeFrom<1>("ggml_leaky_relu", c.real("negative_slope"), c.node.viewOf >= 0);
     }},
    {"FILL", [](Call c) { return c.apply<1>(c.real("c")); }},
    {"ARANGE", [](Call c) { return c.apply<0>(c.real("start"), c.real("stop"), c.real("step")); }},

    {"NORM RMS_NORM L2_NORM", [](Call c) { return c.apply<1>(c.real("eps")); }},
    {"GROUP_NORM", [](Call c) { return c.apply<1>(c.integer("n_groups"), c.real("eps")); }},
    {"ARGSORT", [](Call c) { return c.apply<1>(c.integer("order")); }},
    {"TOP_K",
     [](Call c) {
         // Before that, ggml_top_k gave a view of a full sort.
         c.needs("ggml_argsort_top_k", "TOP_K");
         return c.apply<1>(static_cast<int>(c.node.ne[0]));
     }},

    {"CPY", [](Call c) { return c.makeFrom<2>("ggml_cpy"); }},
    {"SET_ROWS",
     [](Call c) { return c.make("ggml_set_rows", c.source(2), c.source(0), c.source(1)); }},
    {"REPEAT REPEAT_BACK", [](Call c) { return c.apply<1>(c.likeResult()); }},
    {"CONCAT", [](Call c) { return c.apply<2>(c.integer("dim")); }},
    {"SET ACC", patch},
    {"ROLL",
     [](Call c) {
         return c.apply<1>(c.integer("shift0"), c.integer("shift1"), c.integer("shift2"),
                           c.integer("shift3"));
     }},
    {"TRI", [](Call c) { return c.apply<1>(c.integer("type")); }},

    {"GET_ROWS_BACK", [](Call c) { return c.apply<2>(c.likeResult()); }},
    {"RMS_NORM_BACK", [](Call c) { return c.apply<2>(c.real("eps")); }},
    {"OPT_STEP_ADAMW OPT_STEP_SGD", optimiserStep},
};

} // namespace

std::span<const OpBuilder> basicBuilders() { return kBuilders; }

} // namespace opscope::ggml
