#pragma once

#include "collector/timing/plan.h"
#include "db/store/records.h"

namespace opscope {

struct Diagnosis {
    Facts machine;
    Facts conditions;
    Build build; ///< With the facts of every device that it finds.
    std::vector<std::string> advice;
};

Diagnosis diagnose(const Side& side);

} // namespace opscope
