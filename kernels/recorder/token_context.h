#pragma once

// How many tokens precede a graph's first one, which its shapes do not say: the cache is padded.

#include "kernels/ggml/module.h"

namespace opscope::recorder {

/// The positions of a ROPE, or the mask of a SOFT_MAX or FLASH_ATTN_EXT. Null for any other node.
const ggml::Tensor* contextSourceOf(const ggml::Tensor& node, std::string_view op);

/// Reads it from the graph's input behind that source, before the graph runs. -1 where it cannot.
int64_t pastTokensOf(const ggml::Module& base, ggml::Graph* graph, const ggml::Tensor& source);

} // namespace opscope::recorder
