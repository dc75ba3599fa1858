#include "kernels/ggml/ops/op_call.h"

#include <map>

namespace opscope::ggml {
namespace {

Tensor* view(const OpCall& c) {
    const auto& node = c.node;
    return c.make("ggml_view_4d", c.source(0), node.ne[0], node.ne[1], node.ne[2], node.ne[3],
                  node.nb[1], node.nb[2], node.nb[3], c.param<size_t>("offset"));
}

Tensor* permute(const OpCall& c) {
    return c.make("ggml_permute", c.source(0), c.param<int>("axes", 0), c.param<int>("axes", 1),
                  c.param<int>("axes", 2), c.param<int>("axes", 3));
}

Tensor* softMax(const OpCall& c) {
    Tensor* result = c.makeMaybeInPlace("ggml_soft_max_ext", c.source(0), c.source(1),
                                        c.param<float>("scale"), c.param<float>("max_bias"));
    if (c.source(2) != nullptr) {
        c.library.call("ggml_soft_max_add_sinks", result, c.source(2));
    }
    return result;
}

const std::map<std::string_view, Tensor* (*)(const OpCall&)> builders{
    {"VIEW", view},
    {"PERMUTE", permute},
    {"SOFT_MAX", softMax},
    {"MUL_MAT", [](const OpCall& c) { return c.make("ggml_mul_mat", c.source(0), c.source(1)); }},
    {"GET_ROWS", [](const OpCall& c) { return c.make("ggml_get_rows", c.source(0), c.source(1)); }},
    {"ADD",
     [](const OpCall& c) { return c.makeMaybeInPlace("ggml_add", c.source(0), c.source(1)); }},
    {"RMS_NORM",
     [](const OpCall& c) {
         return c.makeMaybeInPlace("ggml_rms_norm", c.source(0), c.param<float>("eps"));
     }},
};

} // namespace

Tensor* buildOp(const OpCall& call) {
    const auto builder = builders.find(call.node.op);
    if (builder == builders.end()) {
        throw Refusal(OPSCOPE_UNSUPPORTED, std::string("no way to build ") + call.node.op);
    }
    return builder->second(call);
}

} // namespace opscope::ggml
