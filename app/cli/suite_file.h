#pragma once

#include "kernels/cases/case.h"

namespace opscope {

struct SuiteCases {
    std::vector<Case> cases;
    /// Written by a program, which may know ops that we do not. In a person's suite that is a typo.
    bool isRecorded = false;
};

/// The builds that may have written a file of export-graph-ops.
struct SuiteWriters {
    std::string named; ///< By --suite-build.
    std::vector<std::string> measured;
};

/// The cases that `--suite` names: a shipped suite, or a file.
SuiteCases casesOfSuite(const std::string& name, const SuiteWriters& writers);

} // namespace opscope
