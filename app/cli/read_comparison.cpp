#include "app/cli/read_comparison.h"

#include "app/cli/stored.h"
#include "db/analysis/paired.h"
#include "db/analysis/unpaired.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"

#include <array>
#include <fmt/core.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

bool namesFile(const std::string& name) {
    std::error_code ignored;
    return name == "-" || fs::exists(name, ignored);
}

/// A file's run is not stored yet; of a stored one, only the id is filled in.
Run sideNamed(const std::string& name, const fs::path& database) {
    if (namesFile(name)) {
        return oneSide(readResultFile(name));
    }
    if (!namesFile(database)) {
        throw InputError(
            fmt::format("{} is no build, file or stored run; check its spelling", name));
    }
    Run stored;
    stored.id = findRun(Store(database, Store::Access::Read), name);
    return stored;
}

std::array<Run, 2> sidesNamed(const std::string& before, const std::string& after,
                              const fs::path& database) {
    if (after.empty()) {
        if (!namesFile(before)) {
            throw InputError(fmt::format("there is no file {}; compare needs BEFORE and AFTER, or "
                                         "one file that holds both",
                                         before));
        }
        auto sides = splitSides(readResultFile(before));
        return {std::move(sides.before), std::move(sides.after)};
    }
    if (before == "-" && after == "-") {
        throw InputError(
            "standard input can be read only once; give a single - if it holds both sides");
    }
    std::array sides{sideNamed(before, database), sideNamed(after, database)};
    // As with old/perf.txt and new/perf.txt.
    if (sides[0].label == sides[1].label) {
        sides[0].label = before;
        sides[1].label = after;
    }
    return sides;
}

std::optional<Comparison> storedComparison(const Store& store, int64_t beforeRun, int64_t afterRun,
                                           Thresholds thresholds) {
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
    return std::nullopt;
}

Comparison compareSides(std::array<Run, 2> sides, const fs::path& database, Thresholds thresholds) {
    const bool areStored = sides[0].id != 0 && sides[1].id != 0;
    Store store(database, areStored ? Store::Access::Read : Store::Access::Write);
    for (Run& side : sides) {
        if (side.id == 0) {
            storeImported(store, {&side, 1});
        }
    }
    if (auto known = storedComparison(store, sides[0].id, sides[1].id, thresholds)) {
        return std::move(*known);
    }
    for (Run& side : sides) {
        if (side.results.empty()) {
            side = store.run(side.id);
        }
    }
    auto comparison = compareRuns(std::move(sides[0]), std::move(sides[1]), thresholds.tolerance);
    if (areStored) {
        store = Store(database, Store::Access::Write);
    }
    store.add(comparison);
    return comparison;
}

} // namespace

Comparison readComparison(const std::string& before, const std::string& after,
                          const fs::path& database, Thresholds thresholds) {
    return compareSides(sidesNamed(before, after, database), database, thresholds);
}

Comparison compareStoredRuns(int64_t before, int64_t after, const fs::path& database,
                             Thresholds thresholds) {
    return compareSides({Run{{before}}, Run{{after}}}, database, thresholds);
}

} // namespace opscope
