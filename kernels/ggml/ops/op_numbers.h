#pragma once

#include "kernels/ggml/library.h"

#include <vector>

namespace opscope::ggml {

/// By the build's own numbers.
std::vector<const char*> opNames(const Library& library);

/// Describes each of the build's op numbers, as `op 29`, `unary 10` or `glu 2`, with its name.
void describeOpNumbers(const Library& library, const OpscopeHost& host);

} // namespace opscope::ggml
