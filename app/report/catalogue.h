#pragma once

// What there is to measure.

#include "app/report/document.h"

namespace opscope {

Document opsDocument();
Document typesDocument();
Document suitesDocument();

} // namespace opscope
