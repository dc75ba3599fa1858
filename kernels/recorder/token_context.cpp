#include "kernels/recorder/token_context.h"

#include <vector>

namespace opscope::recorder {
namespace {

using ggml::Tensor;

constexpr int32_t inputFlag = 1;

/// Looks through conversions, and through the scheduler's copies, which are not filled yet.
const Tensor* inputBehind(const ggml::Module& base, ggml::Graph* graph, const Tensor* tensor) {
    constexpr int mostSteps = 8;
    for (int step = 0; tensor != nullptr && step < mostSteps; ++step) {
        const std::string_view op = base.call<const char*>("ggml_op_name", tensor->op);
        const std::string name = tensor->name;
        const size_t mark = name.find('#');
        if (op == "CPY" || op == "CONT" || op == "RESHAPE") {
            tensor = tensor->sources[0];
        } else if (op == "NONE" && mark != name.rfind('#')) {
            // A copy is named BACKEND#original#N.
            const auto original = name.substr(mark + 1, name.rfind('#') - mark - 1);
            tensor = base.call<Tensor*>("ggml_graph_get_tensor", graph, original.c_str());
        } else {
            return op == "NONE" && (tensor->flags & inputFlag) != 0 ? tensor : nullptr;
        }
    }
    return nullptr;
}

template <class Value>
std::vector<Value> firstValues(const ggml::Module& base, const Tensor* tensor, int64_t count) {
    std::vector<Value> values(count);
    base.call("ggml_backend_tensor_get", tensor, values.data(), size_t{0}, count * sizeof(Value));
    return values;
}

} // namespace

const Tensor* contextSourceOf(const Tensor& node, std::string_view op) {
    if (op == "ROPE" || op == "SOFT_MAX") {
        return node.sources[1];
    }
    return op == "FLASH_ATTN_EXT" ? node.sources[3] : nullptr;
}

int64_t pastTokensOf(const ggml::Module& base, ggml::Graph* graph, const Tensor& source) {
    const Tensor* input = inputBehind(base, graph, &source);
    if (input == nullptr || input->buffer == nullptr || input->data == nullptr ||
        input->ne[0] != source.ne[0] || input->ne[0] == 0) {
        return -1;
    }
    const std::string_view type = base.call<const char*>("ggml_type_name", input->type);
    const auto unmaskedBesidesItself = [&](auto minusInfinity) {
        const auto row = firstValues<decltype(minusInfinity)>(base, input, input->ne[0]);
        return std::ssize(row) - std::ranges::count(row, minusInfinity) - 1;
    };
    return type == "i32"   ? firstValues<int32_t>(base, input, 1).front()
           : type == "f32" ? unmaskedBesidesItself(uint32_t{0xff800000})
           : type == "f16" ? unmaskedBesidesItself(uint16_t{0xfc00})
                           : -1;
}

} // namespace opscope::recorder
