#pragma once

#include "collector/builds/build_source.h"
#include "kernels/cases/exported.h"

namespace opscope {

/// Asks a build what its op numbers mean. Nothing for one that is not ggml, or too old to export.
std::optional<OpNumbering> opNumberingOf(const BuildSource& build);

} // namespace opscope
