#include "app/cli/stored.h"

#include "app/cli/values.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>
#include <limits>

namespace opscope {

int64_t findRun(const Store& store, const std::string& name) {
    std::optional<int64_t> labelled;
    for (const auto& run : store.runs()) {
        if (std::to_string(run.id) == name) {
            return run.id;
        }
        labelled = run.label == name ? run.id : labelled;
    }
    if (!labelled) {
        throw InputError(fmt::format("no run has the id or label {}; see opscope list", name));
    }
    return *labelled;
}

std::variant<Run, Comparison> findRecord(const Store& store, const std::string& run,
                                         const std::string& comparison) {
    if (!run.empty() && !comparison.empty()) {
        throw InputError("name a run or a comparison, not both");
    }
    if (!run.empty()) {
        return store.run(findRun(store, run));
    }
    if (!comparison.empty()) {
        return store.comparison(
            parseCount("--comparison", comparison, std::numeric_limits<int>::max()));
    }
    const auto runs = store.runs();
    if (runs.empty()) {
        throw InputError("the database has no runs yet; start with opscope run or opscope compare");
    }
    const auto comparisons = store.comparisons();
    if (!comparisons.empty() && comparisons.back().createdAt >= runs.back().createdAt) {
        return store.comparison(comparisons.back().id);
    }
    return store.run(runs.back().id);
}

} // namespace opscope
