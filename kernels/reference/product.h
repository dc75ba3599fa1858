#pragma once

#include "kernels/reference/node.h"
#include "kernels/reference/reference.h"

namespace opscope::reference {

/// The reference for a graph that ends in this MUL_MAT or MUL_MAT_ID. A large product is checked
/// through random sums of its columns, which costs about as much as two columns. Every output is in
/// one sum, so none goes unseen, and the sums have the outputs' own expected relative error.
std::unique_ptr<Reference> sketchProduct(const Node& node);

} // namespace opscope::reference
