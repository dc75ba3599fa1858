#include "app/cli/read_comparison.h"

#include "app/cli/stored.h"
#include "db/analysis/paired.h"
#include "db/analysis/unpaired.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>

namespace opscope {

Comparison readComparison(const std::string& before, const std::string& after,
                          const std::filesystem::path& database, Thresholds thresholds) {
    if (after.empty()) {
        throw InputError("compare needs BEFORE and AFTER; see opscope compare --help");
    }
    if (!std::filesystem::exists(database)) {
        throw InputError(fmt::format("{} is no build or stored run; check its spelling", before));
    }
    const Store store(database, Store::Access::Read);
    const int64_t beforeRun = findRun(store, before);
    const int64_t afterRun = findRun(store, after);
    for (const auto& header : store.comparisons()) {
        if (header.beforeRun != beforeRun || header.afterRun != afterRun) {
            continue;
        }
        if (header.tolerance == thresholds.tolerance) {
            return store.comparison(header.id);
        }
        if (header.paired) {
            auto comparison = store.comparison(header.id);
            comparison.tolerance = thresholds.tolerance;
            thresholds.cases = comparison.cases.size() + comparison.unmatched.size();
            judgeComparison(comparison, thresholds);
            return comparison;
        }
    }
    auto comparison = compareRuns(store.run(beforeRun), store.run(afterRun), thresholds.tolerance);
    Store(database, Store::Access::Write).add(comparison);
    return comparison;
}

} // namespace opscope
