#include "db/analysis/loop_findings.h"

#include "db/analysis/loop_waiting.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr double mostOfTheTime = 80; // percent
constexpr double poorEfficiency = 0.5;
constexpr double unevenInTable = 1.5;
constexpr double unevenInSamples = 1.1;
constexpr double notableCoverage = 2;   // percent
constexpr double notableShare = 0.01;   // of the wall time
constexpr double poorlyVectorised = 50; // percent
constexpr double narrow = 60;           // percent
constexpr double behindTheModel = 1.7;
constexpr double slowedBySharing = 0.8;
constexpr double streamingBytesPerSecond = 3e9; // of each thread
constexpr size_t mostLoopFindings = 6;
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

std::optional<std::string> wallTime(const LoopAnalysis& analysis, size_t cases) {
    const ProfilePoint& first = analysis.runs.front();
    const ProfilePoint& last = analysis.runs.back();
    if (analysis.runs.size() < 2 || !first.wallSeconds || !last.wallSeconds) {
        return std::nullopt;
    }
    return fmt::format(
        "{} takes about {} on {} and {} on {} threads: {:.3g}× as fast on {:.3g}× the "
        "threads.",
        cases == 0   ? "The whole program"
        : cases == 1 ? "The case"
                     : "One pass over the cases",
        durationWords(*first.wallSeconds), first.threads, durationWords(*last.wallSeconds),
        last.threads, *first.wallSeconds / *last.wallSeconds,
        static_cast<double>(last.threads) / first.threads);
}

std::optional<std::string> gapText(const LoopAnalysis& analysis) {
    constexpr double notableGap = 0.05;
    const auto gap = gapBetween(analysis.runs.front(), analysis.runs.back());
    if (!gap || std::abs(gap->excess.total()) < notableGap * gap->idealSeconds) {
        return std::nullopt;
    }
    if (gap->excess.total() < 0) {
        return fmt::format(
            "That beats ideal scaling ({}), as when the data fits the caches of more cores.",
            durationWords(gap->idealSeconds));
    }
    std::vector<std::pair<double, const char*>> parts{{gap->excess.serial, "serial work"},
                                                      {gap->excess.imbalance, "imbalance"},
                                                      {gap->excess.barriers, "barriers"},
                                                      {gap->excess.work, "loops that ran slower"}};
    std::ranges::sort(parts, std::greater());
    std::string text =
        fmt::format("Ideal scaling would take {} on {} threads. The other {} are",
                    durationWords(gap->idealSeconds), gap->to, durationWords(gap->excess.total()));
    for (const char* separator = " "; const auto& [seconds, cause] : parts) {
        if (seconds >= notableGap * gap->excess.total()) {
            text += fmt::format("{}{} ({})", separator, cause, durationWords(seconds));
            separator = ", ";
        } else if (-seconds >= notableGap * gap->excess.total()) {
            text += fmt::format(", less {} that {}", durationWords(-seconds),
                                seconds == gap->excess.work ? "loops gained"
                                                            : "other waiting shrank by");
        }
    }
    return text + ".";
}

/// A loop in the run with the most threads.
struct Subject {
    const Loop& record;
    const LoopScaling& loop;
    const LoopPoint& point;
    std::string title;
    const LoopAtThreads& last = point.measured;
    double cost = last.maxThreadSeconds.value_or(last.coverage.value_or(0));
};

std::string serialText(const Subject& subject) {
    const LoopAtThreads& measured = subject.last;
    std::string text =
        fmt::format("{} is serial: one of {} threads runs it", subject.title, measured.threads);
    if (measured.maxThreadSeconds) {
        text += ", for " + durationWords(*measured.maxThreadSeconds);
    }
    if (measured.maxThreadShareOfWall) {
        text += fmt::format(" ({:.1f}% of the wall time)", *measured.maxThreadShareOfWall);
    }
    if (subject.loop.speedupLimit) {
        return fmt::format("{}. It limits the speed-up over one thread to {:.1f}×.", text,
                           *subject.loop.speedupLimit);
    }
    if (const auto efficiency = subject.point.efficiency) {
        text += fmt::format(". Its efficiency is {:.2f}", *efficiency);
        if (measured.reportedEfficiency > *efficiency * 2) {
            text += fmt::format(", although the table gives it {:.2f} by spreading that thread's "
                                "time over all of them",
                                *measured.reportedEfficiency);
        }
    }
    return text + ".";
}

/// The one thing most worth saying about how it uses the threads.
std::optional<Finding> scalingFinding(const Subject& subject) {
    const auto& [record, loop, point, title, last, cost] = subject;
    if (loop.serial == true) {
        return Finding{cost, serialText(subject)};
    }
    if (const double lost = unevenSeconds(last); lost > 0 && point.imbalance > unevenInSamples) {
        return Finding{lost,
                       fmt::format("{} is imbalanced: on {} threads the slowest takes {:.2f}× "
                                   "the mean. Even shares would save {}.",
                                   title, last.threads, *point.imbalance, durationWords(lost))};
    }
    if (point.efficiency && *point.efficiency < poorEfficiency) {
        const LoopAtThreads& first = loop.points.front().measured;
        return Finding{cost * (1 - *point.efficiency),
                       fmt::format("{} {}: its slowest thread takes {} on {} and {} on {} threads.",
                                   title,
                                   *point.speedup < 0.9
                                       ? "gets slower with more threads"
                                       : fmt::format("scales poorly, with an efficiency of {:.2f}",
                                                     *point.efficiency),
                                   durationWords(*first.maxThreadSeconds), first.threads,
                                   durationWords(cost), last.threads)};
    }
    if (last.threadSeconds.empty() && point.imbalance > unevenInTable) {
        return Finding{cost * (1 - 1 / *point.imbalance),
                       fmt::format("{} is imbalanced: on {} threads the slowest takes {:.1f}× the "
                                   "mean.",
                                   title, last.threads, *point.imbalance)};
    }
    return std::nullopt;
}

/// It streams data at a rate that a cache or memory could be the limit of, and it is either far
/// slower than its instructions need, or gets slower as threads are added.
std::optional<Finding> bandwidthFinding(const Subject& subject) {
    const LoopAtThreads& last = subject.last;
    const LoopPoint& point = subject.point;
    const double seconds = last.seconds.value_or(0) * last.threads;
    if (!point.gigabytesPerSecond || last.bytes < streamingBytesPerSecond * seconds ||
        subject.record.strideIndirect > 0) {
        return std::nullopt;
    }
    const double overModel = last.modelSeconds > 0 ? seconds / *last.modelSeconds : 0;
    if (overModel >= behindTheModel) {
        return Finding{subject.cost * (1 - 1 / overModel),
                       fmt::format("{} is bandwidth-bound: it moves {:.3g} GB/s, and takes {:.1f}× "
                                   "as long as its instructions would with all data in L1.",
                                   subject.title, *point.gigabytesPerSecond, overModel)};
    }
    const double kept = point.meanEfficiency.value_or(1);
    if (kept < slowedBySharing && subject.loop.serial != true) {
        return Finding{subject.cost * (1 - kept),
                       fmt::format("{} is probably bandwidth-bound: it moves {:.3g} GB/s, and each "
                                   "of {} threads runs it at {:.0f}% of its speed on {}.",
                                   subject.title, *point.gigabytesPerSecond, last.threads,
                                   100 * kept, subject.loop.points.front().measured.threads)};
    }
    return std::nullopt;
}

std::optional<Finding> vectorFinding(const Subject& subject) {
    const Loop& record = subject.record;
    const bool isScalar =
        record.vectorizationRatio && *record.vectorizationRatio < poorlyVectorised;
    const bool isNarrow = record.vectorBits && record.machineVectorBits && record.vectorLengthUse &&
                          *record.vectorLengthUse < narrow;
    if (!isScalar && !isNarrow) {
        return std::nullopt;
    }
    std::string text =
        fmt::format("{} takes {:.1f}% of the time and ", subject.title, *subject.last.coverage);
    if (isScalar) {
        text += fmt::format("is {}scalar: {:.0f}% of its instructions are vectorised",
                            *record.vectorizationRatio > 0 ? "mostly " : "",
                            *record.vectorizationRatio);
    } else {
        text += "is narrower than the CPU allows";
    }
    if (record.machineVectorBits && record.vectorLengthUse) {
        text += fmt::format(". It uses {:.0f}% of the {}-bit vector width", *record.vectorLengthUse,
                            *record.machineVectorBits);
    }
    if (record.vectorBits && record.vectorBits < record.machineVectorBits) {
        text += fmt::format(", with {}-bit instructions at most", *record.vectorBits);
    }
    const double gain = std::max(1.0, record.speedupIfFullyVectorized.value_or(2));
    if (record.speedupIfFullyVectorized > 1.05) {
        text += fmt::format(". At full width it could be up to {:.1f}× as fast", gain);
    }
    return Finding{subject.cost * (1 - 1 / gain), text + "."};
}

std::vector<Finding> findingsOf(const Subject& subject) {
    const LoopAtThreads& last = subject.last;
    std::vector<Finding> findings;
    if (subject.point.thin || subject.record.kind == row_kind::waiting ||
        (last.samples && last.maxThreadShareOfWall < 100 * notableShare)) {
        return findings;
    }
    if (auto finding = scalingFinding(subject)) {
        findings.push_back(std::move(*finding));
    }
    if (last.coverage >= notableCoverage) {
        for (const auto& finding : {bandwidthFinding(subject), vectorFinding(subject)}) {
            if (finding) {
                findings.push_back(*finding);
            }
        }
    }
    return findings;
}

template <class Predicate>
std::string titlesWhere(std::span<const Loop> loops, const LoopAnalysis& analysis,
                        Predicate chosen) {
    // In a sampled profile, a brief loop comes and goes by chance.
    const auto isNotable = [](const LoopPoint& point) {
        return !point.measured.samples ||
               (!point.thin && point.measured.coverage >= notableCoverage);
    };
    std::string titles;
    size_t count = 0;
    for (const LoopScaling& loop : analysis.loops) {
        if (loops[loop.loop].kind != row_kind::waiting &&
            std::ranges::any_of(loop.points, isNotable) && chosen(loop) && ++count <= mostNames) {
            titles += (count > 1 ? ", " : "") + loop.title;
        }
    }
    return count > mostNames ? fmt::format("{} and {} more", titles, count - mostNames) : titles;
}

} // namespace

std::string durationWords(double seconds) {
    const double size = std::abs(seconds);
    return size >= 999.5    ? fmt::format("{:.0f} s", seconds)
           : size >= 0.1    ? fmt::format("{:.3g} s", seconds)
           : size >= 0.0001 ? fmt::format("{:.3g} ms", seconds * 1e3)
                            : fmt::format("{:.3g} µs", seconds * 1e6);
}

std::vector<std::string> loopFindings(std::span<const Loop> loops, const LoopAnalysis& analysis) {
    if (analysis.runs.empty()) {
        return {};
    }
    const int fewest = analysis.runs.front().threads;
    const int most = analysis.runs.back().threads;
    std::vector<std::string> findings;
    const size_t cases = profiledCases(loops).size();
    for (const auto& overall :
         {unexplainedTime(analysis), wallTime(analysis, cases), gapText(analysis)}) {
        if (overall) {
            findings.push_back(*overall);
        }
    }

    std::vector<Finding> ranked;
    for (const LoopScaling& loop : analysis.loops) {
        const Loop& record = loops[loop.loop];
        if (const LoopPoint* point = loop.at(most)) {
            const auto title = cases > 1 ? loop.title + " of " + record.caseText : loop.title;
            std::ranges::move(findingsOf({record, loop, *point, title}),
                              std::back_inserter(ranked));
        }
    }
    std::ranges::stable_sort(ranked, std::greater{}, &Finding::weight);
    ranked.resize(std::min(ranked.size(), mostLoopFindings));
    for (Finding& finding : ranked) {
        findings.push_back(std::move(finding.text));
    }

    const std::string added =
        titlesWhere(loops, analysis, [](const LoopScaling& loop) { return !loop.hasBaseline; });
    if (!added.empty()) {
        findings.push_back(
            fmt::format("No baseline, as they did not run at the lowest thread count ({}): {}.",
                        fewest, added));
    }
    const std::string gone =
        titlesWhere(loops, analysis, [&](const LoopScaling& loop) { return !loop.at(most); });
    if (!gone.empty()) {
        findings.push_back(fmt::format("Not seen on {} threads: {}.", most, gone));
    }
    return findings;
}

} // namespace opscope
