#pragma once

#include "kernels/cases/case.h"

namespace opscope {

/// The cases that `--suite` names: a shipped suite, or a file.
std::vector<Case> casesOfSuite(const std::string& name);

} // namespace opscope
