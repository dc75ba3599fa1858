#include "kernels/ggml/ops/op_numbers.h"

#include "kernels/ggml/ops/op_call.h"

namespace opscope::ggml {

// ggml's functions that name a number read past their tables, whose sizes it does not tell.
std::vector<const char*> opNames(const Library& library) {
    const std::string_view last = library.find("ggml_glu") != nullptr ? "GLU" : "OPT_STEP_ADAMW";
    std::vector<const char*> names;
    while (names.empty() || names.back() != last) {
        names.push_back(library.call<const char*>("ggml_op_name", static_cast<int>(names.size())));
    }
    return names;
}

void describeOpNumbers(const Library& library, const OpscopeHost& host) {
    // GLU is older than any build that can export its graphs.
    if (library.find("ggml_glu") == nullptr) {
        return;
    }
    const auto describe = [&](const char* table, int number, const char* name) {
        host.describe((table + std::to_string(number)).c_str(), name);
    };
    for (int number = 0; const char* name : opNames(library)) {
        describe("op ", number++, name);
    }

    constexpr int64_t shape[] = {2, 1, 1, 1};
    const auto probe = [&](std::string_view op) {
        const auto context = library.newContext(2);
        Tensor* x = library.newTensor(context.get(), "f32", shape);
        const auto function = functionNamedAfter(op);
        if (library.find(function.c_str()) == nullptr) {
            return;
        }
        const auto* node =
            op == "SWIGLU_OAI"
                ? library.call<Tensor*>(function.c_str(), context.get(), x, x, 1.0F, 1.0F)
                : library.call<Tensor*>(function.c_str(), context.get(), x);
        const bool isGlu = op.find("GLU") != std::string_view::npos;
        describe(isGlu ? "glu " : "unary ",
                 library.call<int>(isGlu ? "ggml_get_glu_op" : "ggml_get_unary_op", node),
                 library.call<const char*>("ggml_op_desc", node));
    };
    for (const auto ops : {kUnaryOps, kGluOps, std::string_view("SWIGLU_OAI")}) {
        for (const auto op : wordsOf(ops)) {
            probe(op);
        }
    }
}

} // namespace opscope::ggml
