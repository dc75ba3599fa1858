#include "db/analysis/scaling.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr double asFastWithin = 1.03;
constexpr double clearlySlower = 1.10;
constexpr double poorEfficiency = 0.6;

struct Timed {
    size_t hash = 0; ///< Of the case, which is much slower to compare.
    const Result* result = nullptr;

    auto sweep() const { return std::tie(hash, result->key.caseText, result->key.backend); }
};

/// The timed results, with those of one case and backend together and in ascending threads.
std::vector<Timed> timedInOrder(const Run& run) {
    std::vector<Timed> timed;
    bool severalCounts = false;
    for (const Result& result : run.results) {
        if (result.status == Status::Ok && result.timeUs > 0 && result.key.threads > 0) {
            timed.push_back({std::hash<std::string>{}(result.key.caseText), &result});
            severalCounts |= result.key.threads != timed.front().result->key.threads;
        }
    }
    if (!severalCounts) {
        return {};
    }
    std::ranges::sort(timed, {}, [](const Timed& each) {
        return std::tie(each.hash, each.result->key, each.result);
    });
    return timed;
}

void rate(Sweep& sweep) {
    const SweepPoint first = sweep.points.front();
    for (SweepPoint& point : sweep.points) {
        point.speedup = first.timeUs / point.timeUs;
        point.efficiency = point.speedup * first.threads / point.threads;
    }
    const double fastest = std::ranges::min(sweep.points, {}, &SweepPoint::timeUs).timeUs;
    while (sweep.points[sweep.best].timeUs > fastest * asFastWithin) {
        ++sweep.best;
    }
    const auto power = [](const SweepPoint& point) { return point.speedup * point.efficiency; };
    const auto upToBest = std::span(sweep.points).first(sweep.best + 1);
    sweep.knee = std::ranges::max_element(upToBest, {}, power) - upToBest.begin();
}

double costOfMostThreads(const Sweep& sweep) {
    return sweep.points.back().timeUs / sweep.points[sweep.best].timeUs;
}

void describeCurve(const Sweep& sweep, std::span<const Boundary> boundaries,
                   std::vector<std::string>& findings) {
    const auto& points = sweep.points;
    if (points.size() > 2 && sweep.knee + 1 < points.size()) {
        findings.push_back(fmt::format(
            "Its knee is at {}, with an efficiency of {:.2f}. The best thread count is {}.",
            points[sweep.knee].threads, points[sweep.knee].efficiency, points[sweep.best].threads));
    }
    std::ranges::move(boundaryFindings(sweep, boundaries), std::back_inserter(findings));
}

} // namespace

std::optional<Sweep> sweepOf(std::string title, std::span<const ProfilePoint> runs) {
    Sweep sweep{std::move(title)};
    for (const ProfilePoint& run : runs) {
        if (run.wallSeconds > 0 && run.threads > 0) {
            sweep.points.push_back({0, run.threads, *run.wallSeconds * 1e6});
        }
    }
    if (sweep.points.size() < 2) {
        return std::nullopt;
    }
    rate(sweep);
    return sweep;
}

std::vector<Boundary> boundariesOf(const RunHeader& run) {
    constexpr std::string_view prefix = "threads before ";
    std::vector<Boundary> boundaries;
    for (const auto& [name, value] : run.conditions) {
        int threads = 0;
        std::from_chars(value.data(), value.data() + value.size(), threads);
        if (name.starts_with(prefix) && threads > 0) {
            boundaries.push_back({threads, name.substr(prefix.size())});
        }
    }
    std::ranges::sort(boundaries, {}, &Boundary::threads);
    return boundaries;
}

std::vector<std::string> boundaryFindings(const Sweep& sweep,
                                          std::span<const Boundary> boundaries) {
    const auto& points = sweep.points;
    std::vector<std::string> findings;
    for (const Boundary& boundary : boundaries) {
        const auto beyond =
            std::ranges::upper_bound(points, boundary.threads, {}, &SweepPoint::threads);
        if (beyond != points.begin() && beyond != points.end()) {
            const SweepPoint& within = *(beyond - 1);
            findings.push_back(fmt::format(
                "Threads beyond {} use {}: {} of them are {:.2f}× as fast as {}.", boundary.threads,
                boundary.beyond, beyond->threads, within.timeUs / beyond->timeUs, within.threads));
        }
    }
    return findings;
}

std::vector<Sweep> sweepsOf(const Run& run) {
    std::vector<Sweep> sweeps;
    const std::vector<Timed> timed = timedInOrder(run);
    std::vector<SweepPoint> points;
    for (size_t i = 0; i < timed.size(); ++i) {
        const Result& result = *timed[i].result;
        if (points.empty() || points.back().threads != result.key.threads) {
            points.push_back({static_cast<size_t>(&result - run.results.data()),
                              *result.key.threads, *result.timeUs});
        }
        if (i + 1 == timed.size() || timed[i + 1].sweep() != timed[i].sweep()) {
            if (points.size() > 1) {
                rate(sweeps.emplace_back(Sweep{result.key.caseText, result.key.backend, points}));
            }
            points.clear();
        }
    }
    std::ranges::sort(sweeps, {}, [](const Sweep& sweep) {
        return std::pair(sweep.points.back().efficiency, sweep.points.back().result);
    });
    return sweeps;
}

std::vector<std::string> scalingFindings(std::span<const Sweep> sweeps,
                                         std::span<const Boundary> boundaries) {
    if (sweeps.empty()) {
        return {};
    }
    const SweepPoint& median = sweeps[(sweeps.size() - 1) / 2].points.back();
    std::vector<std::string> findings{fmt::format(
        "{} runs {:.2f}× as fast on {} threads as on {}: an efficiency of {:.2f}.",
        sweeps.size() == 1 ? "The case" : "The median case", median.speedup, median.threads,
        sweeps[(sweeps.size() - 1) / 2].points.front().threads, median.efficiency)};
    describeCurve(sweeps[(sweeps.size() - 1) / 2], boundaries, findings);

    const Sweep& overrun = *std::ranges::max_element(sweeps, {}, costOfMostThreads);
    const auto overruns = std::ranges::count_if(
        sweeps, [](const Sweep& sweep) { return costOfMostThreads(sweep) > clearlySlower; });
    if (overruns > 0) {
        findings.push_back(
            fmt::format("More threads slow {} of {} down. {} takes {:.2f}× as long on {} as on {}.",
                        overruns, sweeps.size(), overrun.caseText, costOfMostThreads(overrun),
                        overrun.points.back().threads, overrun.points[overrun.best].threads));
    }
    const Sweep& worst = sweeps.front();
    if (sweeps.size() > 1 && worst.points.back().efficiency < poorEfficiency &&
        (overruns == 0 || &worst != &overrun)) {
        findings.push_back(fmt::format("{} scales worst: {:.2f}× from {} to {} threads.",
                                       worst.caseText, worst.points.back().speedup,
                                       worst.points.front().threads, worst.points.back().threads));
    }
    return findings;
}

} // namespace opscope
