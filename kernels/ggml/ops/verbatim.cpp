#include "kernels/ggml/ops/verbatim.h"

#include "kernels/ggml/ops/op_numbers.h"

namespace opscope::ggml {
namespace {

int32_t opNumber(const Library& library, std::string_view op) {
    static const auto names = opNames(library);
    const auto found = std::ranges::find(names, op);
    if (found == names.end()) {
        throw Refusal(OPSCOPE_UNSUPPORTED, "this build has no op " + std::string(op));
    }
    return static_cast<int32_t>(found - names.begin());
}

/// The table's size is not told, so the op's own function must vouch that the search will end.
int32_t numberAmong(const Library& library, const char* nameFunction, std::string_view op) {
    library.require(functionNamedAfter(op).c_str());
    int32_t number = 0;
    while (library.call<const char*>(nameFunction, number) != op) {
        ++number;
    }
    return number;
}

} // namespace

std::string_view verbatimOpOf(const OpscopeTensor& node) {
    constexpr std::string_view prefix = "ggml:";
    const std::string_view op = node.op;
    return op.starts_with(prefix) ? op.substr(prefix.size()) : std::string_view();
}

Tensor* buildVerbatim(const OpCall& call, std::string_view op) {
    Tensor* result = call.likeResult();
    for (int at = 0; int32_t& param : result->params) {
        param = call.integer("op_param" + std::to_string(at++));
    }
    for (int slot = 0; Tensor * &source : result->sources) {
        source = call.source(slot++);
    }
    const int under = call.integer("under");
    result->op = opNumber(call.library, under == 0 ? op : under == 1 ? "UNARY" : "GLU");
    if (under != 0) {
        result->params[0] =
            numberAmong(call.library, under == 1 ? "ggml_unary_op_name" : "ggml_glu_op_name", op);
    }
    return result;
}

} // namespace opscope::ggml
