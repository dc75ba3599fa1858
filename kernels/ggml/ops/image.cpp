// Convolutions, pooling, scaling and padding.

#include "kernels/ggml/ops/op_call.h"

namespace opscope::ggml {
namespace {

using Call = const OpCall&;

/// Passes the strides, paddings and dilations of two axes, and then `rest`.
template <class... Rest>
Tensor* slide2d(Call c, const std::string& function, Rest... rest) {
    return c.makeFrom<2>(function, c.integer("s0"), c.integer("s1"), c.integer("p0"),
                         c.integer("p1"), c.integer("d0"), c.integer("d1"), rest...);
}

Tensor* volumeToColumns(Call c) {
    return c.apply<2>(c.param<int64_t>("IC"), c.integer("s0"), c.integer("s1"), c.integer("s2"),
                      c.integer("p0"), c.integer("p1"), c.integer("p2"), c.integer("d0"),
                      c.integer("d1"), c.integer("d2"), c.library.type(c.node.type));
}

Tensor* convolve3d(Call c) {
    return c.makeFrom<2>("ggml_conv_3d_direct", c.integer("s0"), c.integer("s1"), c.integer("s2"),
                         c.integer("p0"), c.integer("p1"), c.integer("p2"), c.integer("d0"),
                         c.integer("d1"), c.integer("d2"), c.integer("n_channels"),
                         c.integer("n_batch"), c.integer("n_channels_out"));
}

Tensor* pool2d(Call c) {
    return c.apply<1>(c.integer("op"), c.integer("k0"), c.integer("k1"), c.integer("s0"),
                      c.integer("s1"), c.real("p0"), c.real("p1"));
}

Tensor* upscale(Call c) {
    constexpr int bilinear = 1;
    constexpr int antialias = 1 << 9;
    const auto* ne = c.node.ne;
    const int mode = c.integer("mode");
    if ((mode & antialias) != 0) {
        c.needs("ggml_pad_circular", "antialiasing");
    }
    if (c.has("ggml_interpolate") || mode > bilinear) {
        return c.makeFrom<1>("ggml_interpolate", ne[0], ne[1], ne[2], ne[3],
                             static_cast<uint32_t>(mode));
    }
    if (mode == bilinear) {
        c.needs("ggml_conv_2d_dw_direct", "bilinear scaling");
    }
    return c.makeFrom<1>("ggml_upscale_ext", static_cast<int>(ne[0]), static_cast<int>(ne[1]),
                         static_cast<int>(ne[2]), static_cast<int>(ne[3]), mode);
}

Tensor* pad(Call c) {
    const std::string ending = c.integer("circular") != 0 ? "_circular" : "";
    if ((c.integer("lp0") | c.integer("lp1") | c.integer("lp2") | c.integer("lp3")) == 0) {
        return c.makeFrom<1>("ggml_pad" + ending, c.integer("rp0"), c.integer("rp1"),
                             c.integer("rp2"), c.integer("rp3"));
    }
    return c.makeFrom<1>("ggml_pad_ext" + ending, c.integer("lp0"), c.integer("rp0"),
                         c.integer("lp1"), c.integer("rp1"), c.integer("lp2"), c.integer("rp2"),
                         c.integer("lp3"), c.integer("rp3"));
}

constexpr OpBuilder kBuilders[] = {
    {"IM2COL",
     [](Call c) {
         return slide2d(c, "ggml_im2col", c.integer("is_2D") != 0, c.library.type(c.node.type));
     }},
    {"IM2COL_3D", volumeToColumns},
    {"COL2IM_1D",
     [](Call c) { return c.apply<1>(c.integer("s0"), c.integer("oc"), c.integer("p0")); }},
    {"CONV_2D CONV_2D_DW", [](Call c) { return slide2d(c, c.namesake() + "_direct"); }},
    {"CONV_3D", convolve3d},
    {"CONV_TRANSPOSE_1D",
     [](Call c) { return c.apply<2>(c.integer("s0"), c.integer("p0"), c.integer("d0")); }},
    {"CONV_TRANSPOSE_2D",
     [](Call c) { return c.makeFrom<2>("ggml_conv_transpose_2d_p0", c.integer("stride")); }},
    {"POOL_1D",
     [](Call c) {
         return c.apply<1>(c.integer("op"), c.integer("k0"), c.integer("s0"), c.integer("p0"));
     }},
    {"POOL_2D", pool2d},
    {"UPSCALE", upscale},
    {"PAD", pad},
    {"PAD_REFLECT_1D", [](Call c) { return c.apply<1>(c.integer("p0"), c.integer("p1")); }},
    {"TIMESTEP_EMBEDDING",
     [](Call c) { return c.apply<1>(c.integer("dim"), c.integer("max_period")); }},
};

} // namespace

std::span<const OpBuilder> imageBuilders() { return kBuilders; }

} // namespace opscope::ggml
