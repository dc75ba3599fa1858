#include "db/analysis/verdict.h"

#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

std::string describe(std::string_view side, const Result& result) {
    if (result.status == Status::Ok) {
        return {};
    }
    return fmt::format("{}: {}{}{}", side, nameOf(result.status), result.reason.empty() ? "" : ", ",
                       result.reason);
}

} // namespace

Interval intervalAround(double logRatio, double radius, double alpha) {
    return {std::exp(logRatio - radius), std::exp(logRatio + radius), 1 - alpha};
}

void applyVerdict(CaseVerdict& verdict, const Estimate& estimate, const Thresholds& thresholds) {
    verdict.ratio = std::exp(estimate.logRatio);
    verdict.verdict = Verdict::Undecided;
    verdict.interval.reset();
    // Past this, exp() overflows, and the interval says nothing anyway.
    constexpr double widestRadius = 20;
    if (estimate.changeRadius && *estimate.changeRadius < widestRadius) {
        verdict.interval =
            intervalAround(estimate.logRatio, *estimate.changeRadius, thresholds.changeAlpha());
        if (verdict.interval->low > 1 + thresholds.floor()) {
            verdict.verdict = Verdict::Slower;
            return;
        }
        if (verdict.interval->high < 1 - thresholds.floor()) {
            verdict.verdict = Verdict::Faster;
            return;
        }
    }
    if (estimate.sameRadius) {
        const auto interval =
            intervalAround(estimate.logRatio, *estimate.sameRadius, Thresholds::sameAlpha);
        if (interval.low > 1 - thresholds.tolerance && interval.high < 1 + thresholds.tolerance) {
            verdict.verdict = Verdict::Same;
            verdict.interval = interval;
        }
    }
}

std::string failureOf(const Result& before, const Result& after) {
    const auto first = describe("before", before);
    const auto second = describe("after", after);
    return first + (first.empty() || second.empty() ? "" : "; ") + second;
}

std::string unmatchedReasonOf(const Result& before, const Result& after) {
    if (before.status != Status::Unsupported) {
        return {};
    }
    if (after.status == Status::Unsupported) {
        return "neither side supports it" + (after.reason.empty() ? "" : ": " + after.reason);
    }
    return after.status == Status::Ok ? "only the after side supports it" : "";
}

} // namespace opscope
