#include "db/analysis/loop_diff.h"

#include "db/analysis/loop_findings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

struct Entry {
    size_t index = 0;
    const Loop* loop = nullptr;
    double share = 0;
    bool isMatched = false;
};

struct SideRows {
    std::vector<Entry> entries; ///< The longest first.
    double samples = 0;

    SideRows(const Run& run, const ResultKey& key) {
        double total = 0;
        for (size_t i = 0; i < run.loops.size(); ++i) {
            for (const LoopAtThreads& point : run.loops[i].byThreads) {
                if (run.loops[i].caseText == key.caseText && point.threads == key.threads &&
                    point.seconds > 0) {
                    entries.push_back({i, &run.loops[i], *point.seconds});
                    total += *point.seconds;
                    samples += point.samples.value_or(0);
                }
            }
        }
        for (Entry& entry : entries) {
            entry.share /= total;
        }
        std::ranges::stable_sort(entries, std::greater(), &Entry::share);
    }

    /// Of the seconds that a share stands for.
    double variance(double share, double seconds) const {
        return seconds * seconds * (share * (1 - share) + 1 / (samples + 1)) / (samples + 1);
    }
};

/// Without the endings that a compiler gives its copies, such as `.constprop.0`. Where there is no
/// symbol, the name has an address that the next build will not share.
std::string functionKey(const Loop& loop) {
    const std::string name = shortFunctionName(loop.function);
    return name.substr(0, name.find_first_of(".+"));
}

std::string_view fileOf(const Loop& loop) {
    return std::string_view(loop.source).substr(0, loop.source.find(':'));
}

/// From the surest match to the loosest: an edit moves lines, and a compiler changes nests.
constexpr std::array<bool (*)(const Loop&, const Loop&), 4> matchers{
    [](const Loop& a, const Loop& b) {
        return a.function == b.function && a.source == b.source && a.level == b.level;
    },
    [](const Loop& a, const Loop& b) { return !a.source.empty() && a.source == b.source; },
    [](const Loop& a, const Loop& b) { return fileOf(a) == fileOf(b) && a.level == b.level; },
    [](const Loop&, const Loop&) { return true; }};

std::vector<std::pair<const Entry*, const Entry*>> match(SideRows& before, SideRows& after) {
    std::vector<std::pair<const Entry*, const Entry*>> pairs;
    for (const auto matches : matchers) {
        for (Entry& now : after.entries) {
            const auto earlier = std::ranges::find_if(before.entries, [&](const Entry& each) {
                return !now.isMatched && !each.isMatched && each.loop->kind == now.loop->kind &&
                       matches(*each.loop, *now.loop) &&
                       functionKey(*each.loop) == functionKey(*now.loop);
            });
            if (earlier != before.entries.end()) {
                earlier->isMatched = now.isMatched = true;
                pairs.emplace_back(&*earlier, &now);
            }
        }
    }
    for (const SideRows* side : {&before, &after}) {
        for (const Entry& entry : side->entries) {
            if (!entry.isMatched) {
                pairs.emplace_back(side == &before ? &entry : nullptr,
                                   side == &after ? &entry : nullptr);
            }
        }
    }
    return pairs;
}

std::string findingOf(const LoopChange& row, const ProfileDiff& diff,
                      const Comparison& comparison) {
    const double part = row.change() / diff.change;
    const std::string start =
        fmt::format("{} {} {:.0f}% of the difference: ", row.title,
                    part > 0 ? "accounts for" : "offsets", 100 * std::abs(part));
    if (!row.before || !row.after) {
        return fmt::format("{}it {}, at {}.", start, row.after ? "is new" : "is gone",
                           durationWords(std::abs(row.change())));
    }
    std::string text =
        fmt::format("{}{} before, {} after.", start, durationWords(row.beforeSeconds),
                    durationWords(row.afterSeconds));
    const auto earlier = comparison.before.loops[*row.before].vectorLengthUse;
    const auto now = comparison.after.loops[*row.after].vectorLengthUse;
    if (earlier && now && std::abs(*earlier - *now) >= 10) {
        text += fmt::format(" Its use of the vector width went from {:.0f}% to {:.0f}%.", *earlier,
                            *now);
    }
    return text;
}

} // namespace

bool hasProfiles(const Comparison& comparison, size_t index) {
    const CaseVerdict& verdict = comparison.cases[index];
    const auto has = [](const Run& run, size_t result) {
        return run.results[result].timeUs &&
               !SideRows(run, run.results[result].key).entries.empty();
    };
    return verdict.ratio && has(comparison.before, verdict.before) &&
           has(comparison.after, verdict.after);
}

std::optional<ProfileDiff> diffProfiles(const Comparison& comparison, size_t index) {
    constexpr double deviations = 3;
    constexpr double notablePart = 0.1;
    constexpr size_t mostFindings = 4;
    if (!hasProfiles(comparison, index)) {
        return std::nullopt;
    }
    const CaseVerdict& verdict = comparison.cases[index];
    const Result& baseline = comparison.before.results[verdict.before];
    SideRows before(comparison.before, baseline.key);
    SideRows after(comparison.after, comparison.after.results[verdict.after].key);
    const double beforeSeconds = *baseline.timeUs / 1e6;
    const double afterSeconds = beforeSeconds * *verdict.ratio;

    ProfileDiff diff{afterSeconds - beforeSeconds};
    for (const auto& [earlier, now] : match(before, after)) {
        const double earlierShare = earlier != nullptr ? earlier->share : 0;
        const double share = now != nullptr ? now->share : 0;
        LoopChange row{earlier != nullptr ? std::optional(earlier->index) : std::nullopt,
                       now != nullptr ? std::optional(now->index) : std::nullopt,
                       titleOf(*(now != nullptr ? now : earlier)->loop),
                       earlierShare * beforeSeconds, share * afterSeconds};
        row.isClear = std::abs(row.change()) >
                      deviations * std::sqrt(before.variance(earlierShare, beforeSeconds) +
                                             after.variance(share, afterSeconds));
        diff.rows.push_back(std::move(row));
    }
    std::ranges::stable_sort(diff.rows, std::greater(),
                             [](const LoopChange& row) { return std::abs(row.change()); });
    for (const LoopChange& row : diff.rows) {
        if (row.isClear && diff.change != 0 &&
            std::abs(row.change() / diff.change) >= notablePart &&
            diff.findings.size() < mostFindings) {
            diff.findings.push_back(findingOf(row, diff, comparison));
        }
    }
    if (diff.findings.empty()) {
        diff.findings.emplace_back("No one loop stands out from the noise of sampling. A longer "
                                   "--duration would narrow that.");
    }
    return diff;
}

} // namespace opscope
