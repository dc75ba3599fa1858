#pragma once

#include "kernels/cases/builder.h"
#include "kernels/cases/ops/exported_rules.h"

namespace opscope {

/// Adds a source of the op `name`, with values that are valid in that place.
Node addSource(GraphBuilder& graph, std::string_view name, const RawOp& op, size_t slot);

} // namespace opscope
