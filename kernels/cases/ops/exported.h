#pragma once

// Cases that give an op's raw operands: `OP(type=..,ne=[..],op_params=[..],sources=..)`.

#include "kernels/cases/catalogue.h"
#include "kernels/quant/types.h"

namespace opscope {

const OpSpec& exportedSpec();

bool isContiguous(const TypeInfo& type, const Shape& ne, const Shape& nb);

/// Whether the operands cannot be those of the op that the case names.
bool isMisnamedExport(const Case& opCase);

} // namespace opscope
