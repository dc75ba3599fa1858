#include "kernels/cases/ops/families.h"

namespace opscope {
namespace {

/// How a kernel slides along one axis.
struct Slide {
    int64_t stride = 1;
    int64_t padding = 0;
    int64_t dilation = 1;

    int64_t outputs(int64_t input, int64_t kernel) const {
        require(stride > 0 && dilation > 0, "strides and dilations must be 1 or more");
        return (input + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1;
    }
};

Slide slide(const Args& args, std::string_view stride, std::string_view padding,
            std::string_view dilation) {
    return {args.integer(stride, 0), args.integer(padding, 0), args.integer(dilation, 0)};
}

/// The slides of keys s0, p0, d0, s1, ...
std::vector<Slide> numberedSlides(const Args& args, int count) {
    std::vector<Slide> slides;
    for (int axis = 0; axis < count; ++axis) {
        const auto number = std::to_string(axis);
        slides.push_back(slide(args, "s" + number, "p" + number, "d" + number));
    }
    return slides;
}

void addSlides(GraphBuilder& graph, Node node, const std::vector<Slide>& slides) {
    for (size_t axis = 0; axis < slides.size(); ++axis) {
        const auto number = std::to_string(axis);
        graph.addParam(node, {"s" + number, slides[axis].stride});
        graph.addParam(node, {"p" + number, slides[axis].padding});
        graph.addParam(node, {"d" + number, slides[axis].dilation});
    }
}

void buildImageToColumns(const Args& args, GraphBuilder& graph) {
    const auto in = args.shape("ne_input");
    const auto size = args.shape("ne_kernel");
    const auto slides = numberedSlides(args, 2);
    const bool isFlat = !args.flag("is_2D");
    require(isFlat ? in[1] == size[1] && in[3] == 1 : in[2] == size[2],
            "input and kernel must have equally many channels");
    const Node kernel = graph.input(args.type("type_kernel"), size);
    const Node image = graph.input(args.type("type_input"), in);
    const int64_t width = slides[0].outputs(in[0], size[0]);
    const Shape ne = isFlat ? Shape{size[0] * size[1], width, in[2], 1}
                            : Shape{size[0] * size[1] * size[2], width,
                                    slides[1].outputs(in[1], size[1]), in[3]};
    addSlides(graph,
              graph.op("IM2COL", args.type("dst_type"), ne, {kernel, image}, {{"is_2D", !isFlat}}),
              slides);
    graph.touches(kernel, 0);
}

void buildVolumeToColumns(const Args& args, GraphBuilder& graph) {
    auto in = args.shape("ne_input");
    const auto size = args.shape("ne_kernel");
    const auto slides = numberedSlides(args, 3);
    const int64_t channels = args.count("IC");
    const Node kernel = graph.input(args.type("type_kernel"), size);
    Node volume = graph.input(args.type("type_input"), in);
    if (args.flag("v")) {
        in = {in[0] - 2, in[1] - 2, in[2] - 2, in[3] - 2};
        volume = graph.window(volume, in);
        graph.allowEmpty();
    }
    const Shape ne{product({size[0], size[1], size[2], channels}),
                   slides[0].outputs(in[0], size[0]), slides[1].outputs(in[1], size[1]),
                   product({slides[2].outputs(in[2], size[2]), in[3] / channels})};
    addSlides(
        graph,
        graph.op("IM2COL_3D", args.type("dst_type"), ne, {kernel, volume}, {{"IC", channels}}),
        slides);
    graph.touches(kernel, 0);
}

void buildColumnsToSignal(const Args& args, GraphBuilder& graph) {
    const auto& type = args.typeAmong({"f32", "f16", "bf16"});
    const int64_t size = args.count("K");
    const int64_t channels = args.count("OC");
    const int64_t steps = args.count("T_in");
    const int64_t stride = args.count("s0");
    const int64_t padding = args.integer("p0", 0);
    graph.op("COL2IM_1D", type, {(steps - 1) * stride + size - 2 * padding, channels, 1, 1},
             {graph.input(type, {size * channels, steps, 1, 1})},
             {{"s0", stride}, {"oc", channels}, {"p0", padding}});
    graph.tolerate(type == "f32" ? 1e-7 : kProductNmse);
}

/// A copy that is stored in the order `stored`, seen through `back` in its first order again.
Node restored(GraphBuilder& graph, Node x, const Shape& stored, const Shape& back) {
    return graph.permute(graph.map("CONT", {graph.permute(x, stored)}), back);
}

Node convolve(const Args& args, GraphBuilder& graph, const std::vector<Slide>& slides) {
    const auto in = args.shape("ne_input");
    const auto size = args.shape("ne_kernel");
    Node kernel = graph.weight(args.type("type_kernel"), size);
    Node image = graph.input("f32", in);
    if (args.flag("cwhn")) {
        kernel = restored(graph, kernel, {2, 3, 1, 0}, {3, 2, 0, 1});
        image = restored(graph, image, {1, 2, 0, 3}, {2, 0, 1, 3});
    }
    const Shape ne{slides[0].outputs(in[0], size[0]), slides[1].outputs(in[1], size[1]), size[3],
                   in[3]};
    const Node result = graph.op(args.op(), "f32", ne, {kernel, image});
    addSlides(graph, result, slides);
    return result;
}

/// Each output takes a product per weight, and one sum fewer.
void rateConvolution(GraphBuilder& graph, Node result, int64_t weightsPerOutput) {
    graph.addFlop({graph.elements(result), 2 * weightsPerOutput - 1});
    graph.tolerate(kProductNmse);
}

void buildConv2d(const Args& args, GraphBuilder& graph) {
    const auto size = args.shape("ne_kernel");
    require(size[2] == args.shape("ne_input")[2],
            "input and kernel must have equally many channels");
    const Node result = convolve(args, graph,
                                 {slide(args, "stride0", "padding0", "dilation0"),
                                  slide(args, "stride1", "padding1", "dilation1")});
    rateConvolution(graph, result, size[0] * size[1] * size[2]);
}

void buildDepthwise(const Args& args, GraphBuilder& graph) {
    const auto in = args.shape("ne_input");
    const auto size = args.shape("ne_kernel");
    require(size[2] == 1 && size[3] == in[2], "ne_kernel must be [w,h,1,channels]");
    const auto both = slide(args, "stride", "padding", "dilation");
    const Node result = convolve(args, graph, {both, both});
    if (args.flag("cwhn") && in[2] > 1 && in[0] > 1) {
        graph.storeChannelsFirst(result);
    }
}

void buildConv3d(const Args& args, GraphBuilder& graph) {
    const int64_t channels = args.count("IC");
    const int64_t batch = args.count("N");
    const int64_t filters = args.count("OC");
    const Shape in{args.count("IW"), args.count("IH"), args.count("ID"), channels * batch};
    const Shape size{args.count("KW"), args.count("KH"), args.count("KD"), channels * filters};
    const auto slides = numberedSlides(args, 3);
    const Shape ne{slides[0].outputs(in[0], size[0]), slides[1].outputs(in[1], size[1]),
                   slides[2].outputs(in[2], size[2]), filters * batch};
    const Node result =
        graph.op("CONV_3D", "f32", ne,
                 {graph.weight(args.type("type_kernel"), size), graph.input("f32", in)},
                 {{"n_channels", channels}, {"n_batch", batch}, {"n_channels_out", filters}});
    addSlides(graph, result, slides);
    rateConvolution(graph, result, size[0] * size[1] * size[2] * channels);
}

void buildTransposed1d(const Args& args, GraphBuilder& graph) {
    const auto in = args.shape("ne_input");
    const auto size = args.shape("ne_kernel");
    require(size[2] == in[1] && size[3] == 1 && in[2] == 1 && in[3] == 1,
            "ne_input must be [length,channels] and ne_kernel [size,outputs,channels]");
    const Slide along{args.count("s0"), args.integer("p0", 0, 0), args.integer("d0", 1, 1)};
    const Shape ne{(in[0] - 1) * along.stride + size[0], size[1], 1, 1};
    addSlides(graph,
              graph.op(args.op(), "f32", ne, {graph.weight("f32", size), graph.input("f32", in)}),
              {along});
}

void buildTransposed2d(const Args& args, GraphBuilder& graph) {
    const auto in = args.shape("ne_input");
    const auto size = args.shape("ne_kernel");
    const int64_t stride = args.count("stride");
    require(size[3] == in[2], "ne_kernel[3] must equal ne_input[2]");
    const Shape ne{(in[0] - 1) * stride + size[0], (in[1] - 1) * stride + size[1], size[2], in[3]};
    graph.op(args.op(), "f32", ne,
             {graph.weight(args.type("kernel_type"), size), graph.input("f32", in)},
             {{"stride", stride}});
    graph.tolerate(kProductNmse);
}

constexpr OpSpec kOps[] = {
    {"IM2COL",
     "type_input=f32,type_kernel=f16,dst_type=f32,ne_input=[10,10,3,1],ne_kernel=[3,3,3,1],s0=1,"
     "s1=1,p0=1,p1=1,d0=1,d1=1,is_2D=1",
     buildImageToColumns},
    {"IM2COL_3D",
     "type_input=f32,type_kernel=f16,dst_type=f32,ne_input=[10,10,10,9],ne_kernel=[3,3,3,1],IC=3,"
     "s0=1,s1=1,s2=1,p0=1,p1=1,p2=1,d0=1,d1=1,d2=1,v=?0",
     buildVolumeToColumns},
    {"COL2IM_1D", "type=f32,K=4,OC=3,T_in=7,s0=2,p0=0", buildColumnsToSignal},
    {"CONV_2D",
     "ne_input=[64,64,16,1],ne_kernel=[3,3,16,16],type_kernel=f32,stride0=?1,stride1=?1,"
     "padding0=?0,padding1=?0,dilation0=?1,dilation1=?1,cwhn=?0",
     buildConv2d},
    {"CONV_2D_DW",
     "ne_input=[64,64,16,1],ne_kernel=[3,3,1,16],type_kernel=f32,stride=?1,padding=?0,dilation=?1,"
     "cwhn=?0",
     buildDepthwise},
    {"CONV_3D",
     "N=1,IC=3,ID=8,IH=8,IW=8,OC=4,KD=3,KH=3,KW=3,s0=?1,s1=?1,s2=?1,p0=?0,p1=?0,p2=?0,d0=?1,d1=?1,"
     "d2=?1,type_kernel=f32",
     buildConv3d},
    {"CONV_TRANSPOSE_1D", "ne_input=[197,32,1,1],ne_kernel=[16,32,32,1],s0=1,p0=?0,d0=?1",
     buildTransposed1d},
    {"CONV_TRANSPOSE_2D", "kernel_type=f16,ne_input=[10,10,3,1],ne_kernel=[3,3,3,3],stride=1",
     buildTransposed2d},
};

} // namespace

std::span<const OpSpec> convolutionOps() { return kOps; }

} // namespace opscope
