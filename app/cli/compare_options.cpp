#include "app/cli/compare_options.h"

#include "app/cli/messages.h"
#include "app/cli/values.h"
#include "collector/model/confirm.h"
#include "db/analysis/gate.h"
#include "kernels/cases/error.h"
#include "kernels/plugin/backend_name.h"

#include <fmt/core.h>

namespace opscope {

Side CompareOptions::SideOptions::resolve(const SelectOptions& options) const {
    auto side = options.side(name, commit);
    for (const auto& setting : environment) {
        if (setting.find('=') == std::string::npos || setting.starts_with('=')) {
            throw InputError(fmt::format("--{}-env {}: give NAME=VALUE", word, setting));
        }
    }
    side.environment = environment;
    side.backend = canonicalBackend(backend);
    return side;
}

std::vector<Option> CompareOptions::optionsWith(std::vector<Option> own) {
    own.insert(own.begin(),
               {{"before", "BEFORE", "builtin, a ggml folder or archive, a plugin, a file or a run",
                 &before.name},
                {"after", "AFTER", "The same", &after.name}});
    own.insert(
        own.end(),
        {{"--before-env", "K=V", "Set for that side only", &before.environment},
         {"--after-env", "K=V", "Set for that side only", &after.environment},
         {"--before-backend", "B", "That side's backend", &before.backend},
         {"--after-backend", "B", "That side's backend", &after.backend},
         {"--before-commit", "REV", "That side's commit, if the build does not say",
          &before.commit},
         {"--after-commit", "REV", "That side's commit, if the build does not say", &after.commit},
         {"--tolerance", "PERCENT", "What counts as the same (default: 3)", &tolerance},
         {"--fail-over", "PERCENT", "Exit 1 if a case is over this much slower, or broke",
          &failOver},
         {"--confirm", "", "With --model: check the prediction with the builds' own llama-bench",
          &confirms}});
    return select.optionsAfter(std::move(own));
}

Thresholds CompareOptions::thresholds() const {
    Thresholds limits{.gate = parsePercent("--fail-over", failOver)};
    const double wanted = parsePercent("--tolerance", tolerance).value_or(limits.tolerance);
    limits.tolerance = std::min(wanted, limits.gate.value_or(wanted));
    return limits;
}

std::vector<Side> CompareOptions::sides() const {
    if (after.name.empty()) {
        throw InputError(fmt::format("name a second build to compare {} with", before.name));
    }
    std::vector both{before.resolve(select), after.resolve(select)};
    if (confirms) {
        if (select.model().file.empty()) {
            throw InputError("--confirm runs a whole model; name it with --model FILE.gguf");
        }
        requireConfirmable(both);
    }
    return both;
}

void CompareOptions::validate() const {
    thresholds();
    sides();
    select.validate();
}

Plan CompareOptions::plan() const {
    const Thresholds limits = thresholds();
    auto planned = select.planFor(sides());
    planned.tolerance = limits.tolerance;
    planned.gate = limits.gate;
    if (planned.backends.size() > 1 && !(before.backend + after.backend).empty()) {
        throw InputError("give --before-backend and --after-backend, or several --backend "
                         "values, but not both");
    }
    if (planned.sides[0].label == planned.sides[1].label) {
        planned.sides[0].label += " (before)";
        planned.sides[1].label += " (after)";
    }
    return planned;
}

ExitStatus applyGate(const Comparison& comparison, double limit, const std::string& prefix) {
    const auto gate = checkGate(comparison, limit);
    tellUser(prefix + gate.reason);
    return gate.outcome == Gate::Outcome::Passed   ? exitDone
           : gate.outcome == Gate::Outcome::Failed ? exitGateFailed
                                                   : exitCouldNotMeasure;
}

} // namespace opscope
