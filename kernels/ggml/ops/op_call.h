#pragma once

// Turns one node of a job into the ggml call that makes it.

#include "kernels/ggml/library.h"
#include "kernels/plugin/tensor_access.h"

namespace opscope::ggml {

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
    template <class T>
    T param(std::string_view name, size_t index = 0) const {
        const auto values = paramValues(node, name);
        return static_cast<T>(index < values.size() ? values[index] : 0);
    }
    /// Calls `function(context, arguments...)`.
    template <class... Arguments>
    Tensor* make(const std::string& function, Arguments... arguments) const {
        return library.call<Tensor*>(function.c_str(), context, arguments...);
    }
    /// The same, through the function's `_inplace` twin if the node works in place.
    template <class... Arguments>
    Tensor* makeMaybeInPlace(const std::string& function, Arguments... arguments) const {
        return make(node.viewOf >= 0 ? function + "_inplace" : function, arguments...);
    }
};

/// An op that the plugin or the build lacks makes the case unsupported.
Tensor* buildOp(const OpCall& call);

} // namespace opscope::ggml
