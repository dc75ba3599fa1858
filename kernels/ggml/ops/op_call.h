#pragma once

// Turns one node of a job into the ggml call that makes it.

#include "kernels/ggml/library.h"
#include "kernels/plugin/tensor_access.h"

#include <utility>
#include <vector>

namespace opscope::ggml {

/// `ggml_soft_max` for SOFT_MAX.
std::string functionNamedAfter(std::string_view op);

std::vector<std::string_view> wordsOf(std::string_view text);

/// What ggml files under its ops UNARY and GLU, apart from those with parameters.
inline constexpr std::string_view kUnaryOps = "ABS SGN NEG STEP TANH ELU RELU SIGMOID GELU "
                                              "GELU_QUICK GELU_ERF SILU HARDSWISH HARDSIGMOID EXP "
                                              "EXPM1 SOFTPLUS FLOOR CEIL ROUND TRUNC";
inline constexpr std::string_view kGluOps = "REGLU GEGLU SWIGLU GEGLU_ERF GEGLU_QUICK";

struct OpCall {
    const Library& library;
    Context* context;
    const OpscopeTensor& node;
    std::span<Tensor* const> built; ///< The job's earlier tensors.

    /// Null where the source is absent.
    Tensor* source(int slot) const {
        return slot < node.sourceCount && node.sources[slot] >= 0 ? built[node.sources[slot]]
                                                                  : nullptr;
    }
    /// Zero where the parameter is absent.
    template <class T>
    T param(std::string_view name, size_t index = 0) const {
        const auto values = paramValues(node, name);
        return static_cast<T>(index < values.size() ? values[index] : 0);
    }
    int integer(std::string_view name, size_t index = 0) const { return param<int>(name, index); }
    float real(std::string_view name) const { return param<float>(name); }

    /// Calls `function(context, arguments...)`, which must take exactly these types. If the build
    /// lacks the function or refuses the arguments, the case is unsupported.
    template <class... Arguments>
    Tensor* make(const std::string& function, Arguments... arguments) const {
        using Function = Tensor* (*)(Context*, Arguments...);
        const auto target = reinterpret_cast<Function>(library.require(function.c_str()));
        Tensor* result = nullptr;
        auto call = [&] { result = target(context, arguments...); };
        attempt(function, [](void* erased) { (*static_cast<decltype(call)*>(erased))(); }, &call);
        return result;
    }

    /// The same with the node's first `Sources` sources before the arguments.
    template <int Sources, class... Arguments>
    Tensor* makeFrom(const std::string& function, Arguments... arguments) const {
        return [&]<int... Slots>(std::integer_sequence<int, Slots...>) {
            return make(function, source(Slots)..., arguments...);
        }(std::make_integer_sequence<int, Sources>());
    }

    /// The same through the function that is named after the op.
    template <int Sources, class... Arguments>
    Tensor* apply(Arguments... arguments) const {
        return makeFrom<Sources>(orInPlace(namesake()), arguments...);
    }

    std::string namesake() const { return functionNamedAfter(node.op); }
    /// The function's `_inplace` twin if the node works in place.
    std::string orInPlace(const std::string& function) const;
    /// A tensor like the node, for functions that take their result's shape from one.
    Tensor* likeResult() const { return library.newTensor(context, node.type, node.ne); }

    /// Some features changed no function's name. `witness` is the first function that came later.
    bool has(const char* witness) const { return library.find(witness) != nullptr; }
    void needs(const char* witness, std::string_view feature) const;

private:
    static void attempt(const std::string& function, void (*call)(void*), void* argument);
};

/// An op that the plugin or the build lacks makes the case unsupported.
Tensor* buildOp(const OpCall& call);

struct OpBuilder {
    std::string_view ops; ///< Separated by spaces.
    Tensor* (*build)(const OpCall& c);
};

std::span<const OpBuilder> basicBuilders();
std::span<const OpBuilder> imageBuilders();
std::span<const OpBuilder> sequenceBuilders();

} // namespace opscope::ggml
