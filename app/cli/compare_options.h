#pragma once

#include "app/cli/select_options.h"
#include "db/analysis/verdict.h"

namespace opscope {

/// The options of `compare`, which `submit` passes on.
struct CompareOptions {
    struct SideOptions {
        std::string word; ///< before or after
        std::string name;
        std::vector<std::string> environment;
        std::string backend;
        std::string commit;

        Side resolve(const SelectOptions& options) const;
    };

    /// Those of the command itself come after the sides.
    std::vector<Option> optionsWith(std::vector<Option> own);

    Thresholds thresholds() const;
    /// For two builds.
    std::vector<Side> sides() const;
    Plan plan() const;
    /// Throws what plan() would for a mistake in the options, and runs no build.
    void validate() const;

    SideOptions before{"before"};
    SideOptions after{"after"};
    std::string tolerance;
    std::string failOver;
    bool confirms = false;
    SelectOptions select;
};

/// Tells the user what `--fail-over` makes of a comparison.
ExitStatus applyGate(const Comparison& comparison, double limit, const std::string& prefix = {});

} // namespace opscope
