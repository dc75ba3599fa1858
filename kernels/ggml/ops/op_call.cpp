#include "kernels/ggml/ops/op_call.h"

#include "kernels/ggml/ops/assertions.h"
#include "kernels/ggml/ops/verbatim.h"

#include <algorithm>
#include <map>

namespace opscope::ggml {
namespace {

auto buildersByName() {
    std::map<std::string_view, decltype(OpBuilder::build)> builders;
    for (const auto group : {basicBuilders(), imageBuilders(), sequenceBuilders()}) {
        for (const auto& [ops, build] : group) {
            for (const auto name : wordsOf(ops)) {
                builders.emplace(name, build);
            }
        }
    }
    return builders;
}

} // namespace

std::vector<std::string_view> wordsOf(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        words.push_back(text.substr(0, text.find(' ')));
        text.remove_prefix(std::min(words.back().size() + 1, text.size()));
    }
    return words;
}

std::string functionNamedAfter(std::string_view op) {
    std::string name = "ggml_" + std::string(op);
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return name;
}

std::string OpCall::orInPlace(const std::string& function) const {
    return node.viewOf >= 0 ? function + "_inplace" : function;
}

void OpCall::needs(const char* witness, std::string_view feature) const {
    if (!has(witness)) {
        throw Refusal(OPSCOPE_UNSUPPORTED, "this build is older than " + std::string(feature));
    }
}

void OpCall::attempt(const std::string& function, void (*call)(void*), void* argument) {
    if (!survives(call, argument)) {
        throw Refusal(OPSCOPE_UNSUPPORTED, "this build's " + function + " refuses these operands");
    }
}

Tensor* buildOp(const OpCall& call) {
    static const auto builders = buildersByName();
    if (const auto name = verbatimOpOf(call.node); !name.empty()) {
        return buildVerbatim(call, name);
    }
    const auto builder = builders.find(call.node.op);
    if (builder == builders.end()) {
        throw Refusal(OPSCOPE_UNSUPPORTED, std::string("no way to build ") + call.node.op);
    }
    return builder->second(call);
}

} // namespace opscope::ggml
