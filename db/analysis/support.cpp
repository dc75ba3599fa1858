#include "db/analysis/support.h"

#include "db/analysis/matching.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <unordered_map>

namespace opscope {
namespace {

bool hasFailed(Status status) { return status != Status::Ok && status != Status::Unsupported; }

int severityOf(Status status) { return hasFailed(status) ? 2 : status == Status::Ok ? 0 : 1; }

/// For each backend, the worst result of each case, in the run's order.
std::map<std::string_view, std::vector<size_t>> worstResults(const Run& run) {
    std::map<std::string_view, std::vector<size_t>> worst;
    std::map<std::string_view, std::unordered_map<std::string_view, size_t>> places;
    for (size_t index = 0; index < run.results.size(); ++index) {
        const Result& result = run.results[index];
        if (!result.key.caseText.ends_with(')')) {
            continue;
        }
        auto& kept = worst[result.key.backend];
        const auto [place, isNew] =
            places[result.key.backend].try_emplace(result.key.caseText, kept.size());
        if (isNew) {
            kept.push_back(index);
        } else if (severityOf(result.status) >
                   severityOf(run.results[kept[place->second]].status)) {
            kept[place->second] = index;
        }
    }
    return worst;
}

std::optional<SupportChange::Kind> changeBetween(const Result& before, const Result& after) {
    using enum SupportChange::Kind;
    constexpr double growth = 10;
    constexpr double rounding = 1e-10;
    if (severityOf(before.status) == severityOf(after.status)) {
        const bool isLessAccurate = after.status == Status::Ok && before.nmse && after.nmse &&
                                    *after.nmse > std::max(*before.nmse * growth, rounding);
        return isLessAccurate ? std::optional(LessAccurate) : std::nullopt;
    }
    if (hasFailed(after.status)) {
        return Broken;
    }
    if (hasFailed(before.status)) {
        return Fixed;
    }
    return after.status == Status::Ok ? Gained : Lost;
}

} // namespace

std::string_view nameOf(Support support) {
    return std::array{"full", "partial", "none"}[static_cast<size_t>(support)];
}

std::string_view nameOf(SupportChange::Kind kind) {
    return std::array{"lost support", "now fails", "less accurate", "gained support",
                      "fixed"}[static_cast<size_t>(kind)];
}

std::optional<Support> SupportCell::support() const {
    if (results.empty()) {
        return std::nullopt;
    }
    return working == results.size() ? Support::Full
           : working > 0             ? Support::Partial
                                     : Support::None;
}

SupportMatrix supportMatrix(std::span<const Run> runs) {
    std::vector<const Run*> pointers;
    for (const Run& run : runs) {
        pointers.push_back(&run);
    }
    return supportMatrix(pointers);
}

SupportMatrix supportMatrix(std::span<const Run* const> runs) {
    SupportMatrix matrix;
    std::map<std::string_view, std::vector<SupportCell>> rows;
    for (size_t run = 0; run < runs.size(); ++run) {
        for (const auto& [backend, indices] : worstResults(*runs[run])) {
            matrix.columns.push_back({run, std::string(backend)});
            for (const size_t index : indices) {
                const Result& result = runs[run]->results[index];
                const std::string_view text = result.key.caseText;
                auto& cells = rows[text.substr(0, text.find('('))];
                cells.resize(matrix.columns.size());
                cells.back().results.push_back(index);
                cells.back().working += result.status == Status::Ok ? 1 : 0;
                cells.back().failed += hasFailed(result.status) ? 1 : 0;
            }
        }
    }
    for (auto& [op, cells] : rows) {
        cells.resize(matrix.columns.size());
        matrix.rows.push_back({std::string(op), std::move(cells)});
    }
    return matrix;
}

Tally tallyOf(const Run& run) {
    Tally tally;
    for (const Result& result : run.results) {
        if (result.status == Status::Ok) {
            ++(result.nmse ? tally.right : tally.unverified);
        } else {
            ++(hasFailed(result.status) ? tally.failed : tally.unsupported);
        }
    }
    return tally;
}

std::vector<SupportChange> supportChanges(const Run& before, const Run& after) {
    std::vector<SupportChange> changes;
    for (const auto& [first, second] : matchResults(before, after).pairs) {
        if (const auto kind = changeBetween(before.results[first], after.results[second])) {
            changes.push_back({*kind, first, second});
        }
    }
    std::ranges::stable_sort(changes, {}, &SupportChange::kind);
    return changes;
}

std::optional<std::string> strayCrashNote(const Run& run) {
    for (const Result& result : run.results) {
        if (const auto crash = result.facts.find(strayCrashFact); crash != result.facts.end()) {
            return fmt::format("A worker crashed in {} ({}), but a fresh one ran it. An earlier "
                               "case, or the driver, may damage memory.",
                               result.key.caseText, crash->second);
        }
    }
    return std::nullopt;
}

std::vector<std::string> accuracyFindings(const Comparison& comparison) {
    std::vector<std::pair<const Result*, const Result*>> worse;
    for (const CaseVerdict& verdict : comparison.cases) {
        const Result& before = comparison.before.results[verdict.before];
        const Result& after = comparison.after.results[verdict.after];
        if (changeBetween(before, after) == SupportChange::Kind::LessAccurate) {
            worse.emplace_back(&before, &after);
        }
    }
    if (worse.empty()) {
        return {};
    }
    const auto [before, after] =
        std::ranges::max(worse, {}, [](const auto& pair) { return *pair.second->nmse; });
    return {fmt::format("{} less accurate, though within the limit: the error of {} grew from "
                        "{:.1e} to {:.1e}.",
                        worse.size() == 1 ? "1 case is" : fmt::format("{} cases are", worse.size()),
                        after->key.caseText, *before->nmse, *after->nmse)};
}

} // namespace opscope
