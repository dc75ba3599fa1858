#pragma once

#include "app/report/fields.h"
#include "kernels/cases/case.h"

namespace opscope {

/// The columns of `test-backend-ops support --output csv`.
void putPeerSupport(Fields& fields, const Case& opCase, const Result& result);

} // namespace opscope
