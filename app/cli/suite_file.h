#pragma once

#include "kernels/cases/workload.h"

namespace opscope {

struct SuiteCases {
    std::vector<Case> cases;
    /// Written by a program, which may know ops that we do not. In a person's suite that is a typo.
    bool isRecorded = false;
    std::optional<Workload> workload; ///< Where it has call counts.
};

/// The builds that may have written a file of export-graph-ops.
struct SuiteWriters {
    std::string named; ///< By --suite-build.
    std::vector<std::string> measured;
};

/// Whether the suite holds op numbers, which only a build can explain.
bool needsBuildToRead(const std::string& name);

/// The cases that `--suite` names: a shipped suite, or a file.
SuiteCases casesOfSuite(const std::string& name, const SuiteWriters& writers);

} // namespace opscope
