#pragma once

// Recorded ops that the catalogue does not know, whose nodes are filled in field by field.

#include "kernels/ggml/ops/op_call.h"

namespace opscope::ggml {

/// ggml's name for such an op; empty for any other node.
std::string_view verbatimOpOf(const OpscopeTensor& node);

/// An op that the build lacks makes the case unsupported.
Tensor* buildVerbatim(const OpCall& call, std::string_view op);

} // namespace opscope::ggml
