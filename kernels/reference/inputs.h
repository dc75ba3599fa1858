#pragma once

#include "kernels/cases/graph.h"

#include <span>

namespace opscope {

/// Names the stream of values that input `index` takes. Inputs with equal names, in any graph, are
/// prefixes of one stream and can share its memory. No two inputs of one graph have equal names.
std::string inputStreamName(const Graph& graph, size_t index);

/// Writes the start of that stream, from a fixed seed. `memory` may be longer than the tensor: it
/// is valid data from every multiple of the tensor's size and of the type's block size on.
void fillInput(const Graph& graph, size_t index, std::span<std::byte> memory);

} // namespace opscope
