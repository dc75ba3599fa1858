#include "db/analysis/gate.h"

#include "db/analysis/support.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>

namespace opscope {
namespace {

/// A log that was cut short by a crash simply lacks its last cases.
const Unmatched* firstLostTiming(const Comparison& comparison) {
    if (comparison.unmatched.empty()) {
        return nullptr;
    }
    std::set<ResultKey> timed;
    for (const Result& result : comparison.before.results) {
        if (result.status == Status::Ok && result.timeUs) {
            timed.insert(result.key);
        }
    }
    const auto lost = std::ranges::find_if(comparison.unmatched, [&](const Unmatched& one) {
        return timed.contains(one.key) && !one.reason.starts_with("the after side lists");
    });
    return lost == comparison.unmatched.end() ? nullptr : &*lost;
}

} // namespace

Gate checkGate(const Comparison& comparison, double limit) {
    std::vector<const CaseVerdict*> over;
    std::vector<const CaseVerdict*> broken;
    std::vector<const CaseVerdict*> open;
    size_t compared = 0;
    for (const auto& verdict : comparison.cases) {
        if (verdict.verdict == Verdict::Failed) {
            const auto before = comparison.before.results[verdict.before].status;
            const auto after = comparison.after.results[verdict.after].status;
            if (after != Status::Ok && after != before) {
                broken.push_back(&verdict);
            }
            continue;
        }
        ++compared;
        if (verdict.interval && verdict.interval->low > 1 + limit) {
            over.push_back(&verdict);
        } else if (verdict.interval ? verdict.interval->high > 1 + limit
                                    : verdict.verdict == Verdict::Undecided ||
                                          verdict.ratio.value_or(0) > 1 + limit) {
            open.push_back(&verdict);
        }
    }

    const auto naming = [&](const std::vector<const CaseVerdict*>& cases, const std::string& what) {
        const auto& first = comparison.after.results[cases.front()->after].key.caseText;
        return cases.size() == 1 ? fmt::format("{}: {}", what, first)
                                 : fmt::format("{}: {} and {} more", what, first, cases.size() - 1);
    };
    const auto percent = fmt::format("{:g}%", 100 * limit);
    if (!broken.empty()) {
        return {Gate::Outcome::Failed, naming(broken, "no longer works")};
    }
    if (strayCrashNote(comparison.after) && !strayCrashNote(comparison.before)) {
        return {Gate::Outcome::Failed, "only the after side crashed, after running several cases"};
    }
    if (!over.empty()) {
        return {Gate::Outcome::Failed, naming(over, "over " + percent + " slower")};
    }
    if (compared == 0) {
        return {Gate::Outcome::CannotTell, "nothing was compared"};
    }
    if (!comparison.complete) {
        return {Gate::Outcome::CannotTell, "measuring stopped early"};
    }
    if (const Unmatched* lost = firstLostTiming(comparison)) {
        return {Gate::Outcome::CannotTell, "no timing after the change: " + lost->key.caseText};
    }
    if (!open.empty()) {
        return {Gate::Outcome::CannotTell, naming(open, "may be over " + percent + " slower")};
    }
    return {Gate::Outcome::Passed, "no case is over " + percent + " slower"};
}

} // namespace opscope
