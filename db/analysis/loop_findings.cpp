#include "db/analysis/loop_findings.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr double mostOfTheTime = 80; // percent
constexpr double poorEfficiency = 0.5;
constexpr double uneven = 1.5;
constexpr double notableCoverage = 2;   // percent
constexpr double poorlyVectorised = 50; // percent
constexpr size_t mostLoopFindings = 5;
constexpr size_t mostNames = 3;

/// Weighed by the seconds that a cure could save or, where those are unknown, by coverage.
struct Finding {
    double weight = 0;
    std::string text;
};

std::optional<std::string> unexplainedTime(const LoopAnalysis& analysis) {
    std::vector<double> shares;
    for (const ProfilePoint& run : analysis.runs) {
        if (run.explained) {
            shares.push_back(*run.explained);
        }
    }
    if (shares.empty() || std::ranges::min(shares) >= mostOfTheTime) {
        return std::nullopt;
    }
    const std::string least = fmt::format("{:.0f}", std::ranges::min(shares));
    const std::string most = fmt::format("{:.0f}", std::ranges::max(shares));
    return fmt::format("These loops explain only {}% of the sampled time. The rest is in code that "
                       "is not listed, or in waiting.",
                       least == most ? least : least + "–" + most);
}

std::optional<std::string> wallTime(const LoopAnalysis& analysis) {
    const ProfilePoint& first = analysis.runs.front();
    const ProfilePoint& last = analysis.runs.back();
    if (analysis.runs.size() < 2 || !first.wallSeconds || !last.wallSeconds) {
        return std::nullopt;
    }
    return fmt::format("The whole program takes about {:.3g} s on {} and {:.3g} s on {} threads: "
                       "{:.2g}× as fast on {:.3g}× the threads.",
                       *first.wallSeconds, first.threads, *last.wallSeconds, last.threads,
                       *first.wallSeconds / *last.wallSeconds,
                       static_cast<double>(last.threads) / first.threads);
}

std::string serialText(const LoopScaling& loop, const LoopPoint& point) {
    const LoopAtThreads& measured = point.measured;
    std::string text =
        fmt::format("{} is serial: one of {} threads runs it", loop.title, measured.threads);
    if (measured.maxThreadSeconds) {
        text += fmt::format(", for {:.3g} s", *measured.maxThreadSeconds);
    }
    if (measured.maxThreadShareOfWall) {
        text += fmt::format(" ({:.1f}% of the wall time)", *measured.maxThreadShareOfWall);
    }
    if (point.efficiency) {
        text += fmt::format(". Its efficiency is {:.2f}", *point.efficiency);
        if (measured.reportedEfficiency > *point.efficiency * 2) {
            text += fmt::format(", although the table gives it {:.2f} by spreading that thread's "
                                "time over all of them",
                                *measured.reportedEfficiency);
        }
    }
    return text + ".";
}

/// The one thing most worth saying about a loop in the run with the most threads.
std::optional<Finding> findingOf(const Loop& record, const LoopScaling& loop,
                                 const LoopPoint& point) {
    const LoopAtThreads& last = point.measured;
    const LoopAtThreads& first = loop.points.front().measured;
    const double cost = last.maxThreadSeconds.value_or(last.coverage.value_or(0));
    if (loop.serial == true) {
        return Finding{cost, serialText(loop, point)};
    }
    if (point.efficiency && *point.efficiency < poorEfficiency) {
        return Finding{
            cost * (1 - *point.efficiency),
            fmt::format(
                "{} {}: its slowest thread takes {:.3g} s on {} and {:.3g} s on {} threads.",
                loop.title,
                *point.speedup < 0.9
                    ? "gets slower with more threads"
                    : fmt::format("scales poorly, with an efficiency of {:.2f}", *point.efficiency),
                *first.maxThreadSeconds, first.threads, cost, last.threads)};
    }
    if (point.imbalance > uneven) {
        return Finding{cost * (1 - 1 / *point.imbalance),
                       fmt::format("{} is unevenly shared: on {} threads the slowest takes {:.1f}× "
                                   "the mean.",
                                   loop.title, last.threads, *point.imbalance)};
    }
    if (last.coverage >= notableCoverage && record.vectorizationRatio &&
        *record.vectorizationRatio < poorlyVectorised) {
        return Finding{cost * (1 - 1 / std::max(1.0, record.speedupIfFullyVectorized.value_or(2))),
                       fmt::format("{} takes {:.1f}% of the time and is {:.0f}% vectorised.",
                                   loop.title, *last.coverage, *record.vectorizationRatio)};
    }
    return std::nullopt;
}

template <class Predicate>
std::string titlesWhere(const LoopAnalysis& analysis, Predicate chosen) {
    std::string titles;
    size_t count = 0;
    for (const LoopScaling& loop : analysis.loops) {
        if (!loop.points.empty() && chosen(loop) && ++count <= mostNames) {
            titles += (count > 1 ? ", " : "") + loop.title;
        }
    }
    return count > mostNames ? fmt::format("{} and {} more", titles, count - mostNames) : titles;
}

} // namespace

std::vector<std::string> loopFindings(std::span<const Loop> loops, const LoopAnalysis& analysis) {
    if (analysis.runs.empty()) {
        return {};
    }
    const int fewest = analysis.runs.front().threads;
    const int most = analysis.runs.back().threads;
    std::vector<std::string> findings;
    for (const auto& overall : {unexplainedTime(analysis), wallTime(analysis)}) {
        if (overall) {
            findings.push_back(*overall);
        }
    }

    std::vector<Finding> ranked;
    for (const LoopScaling& loop : analysis.loops) {
        const LoopPoint* point = loop.at(most);
        if (point && !point->thin) {
            if (auto finding = findingOf(loops[loop.loop], loop, *point)) {
                ranked.push_back(std::move(*finding));
            }
        }
    }
    std::ranges::stable_sort(ranked, std::greater{}, &Finding::weight);
    ranked.resize(std::min(ranked.size(), mostLoopFindings));
    for (Finding& finding : ranked) {
        findings.push_back(std::move(finding.text));
    }

    const std::string added =
        titlesWhere(analysis, [](const LoopScaling& loop) { return !loop.hasBaseline; });
    if (!added.empty()) {
        findings.push_back(
            fmt::format("No baseline, as they did not run at the lowest thread count ({}): {}.",
                        fewest, added));
    }
    const std::string gone =
        titlesWhere(analysis, [&](const LoopScaling& loop) { return !loop.at(most); });
    if (!gone.empty()) {
        findings.push_back(fmt::format("Not seen on {} threads: {}.", most, gone));
    }
    return findings;
}

} // namespace opscope
