#include "db/analysis/impact.h"

#include "db/analysis/case_text.h"
#include "db/analysis/matching.h"
#include "db/analysis/paired.h"
#include "db/analysis/rates.h"
#include "db/analysis/statistics.h"
#include "db/analysis/weighted_sum.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr std::array sides{size_t{0}, size_t{1}};
constexpr double alpha = 0.05;

/// One case, as far as each side has it.
struct Member {
    BothSides<const Result*> results{};
    BothSides<std::span<const Use>> uses;
    std::optional<size_t> verdict;
    std::optional<double> ratio;

    const Result& any() const { return *(results[1] != nullptr ? results[1] : results[0]); }

    double calls(size_t side, Phase phase) const {
        double sum = 0;
        for (const Use& use : uses[side]) {
            sum += use.phase == phase ? use.calls : 0;
        }
        return sum;
    }

    /// The time after follows from the ratio, which pairing makes more exact than either time.
    std::optional<double> timeUs(size_t side) const {
        if (results[side] == nullptr || results[side]->status != Status::Ok) {
            return std::nullopt;
        }
        const auto before = side == 1 && ratio ? timeUs(0) : std::nullopt;
        return before ? *before * *ratio : results[side]->timeUs;
    }
};

std::vector<double> logTimesOf(const Result& result) {
    auto times = roundMedians(result);
    std::ranges::transform(times, times.begin(), [](double time) { return std::log(time); });
    return times;
}

class Summation {
public:
    Summation(Impact& impact, std::span<const Member> members, const BothSides<ModelCalls>& models)
        : m_impact(impact), m_phase(impact.phase) {
        for (const size_t side : sides) {
            const auto& pass = models[side].passes[m_phase];
            const size_t present = std::ranges::count_if(
                members, [&](const Member& member) { return member.calls(side, m_phase) > 0; });
            impact.tokens[side] = pass.tokens;
            // It counts on both sides or on neither.
            const bool isHostKnown = models[1 - side].passes[m_phase].hostUs > 0 && pass.hostUs > 0;
            impact.hostUs[side] = isHostKnown ? pass.hostUs : 0;
            impact.uncovered.unmeasured =
                std::max(impact.uncovered.unmeasured, std::max(pass.cases, present) - present);
        }
        for (const Member& member : members) {
            // Where a run is incomplete, a missing case does not mean that it is never called.
            const bool isHalfMeasured =
                impact.uncovered.unmeasured > 0 && std::ranges::count(member.results, nullptr) > 0;
            if (member.calls(0, m_phase) + member.calls(1, m_phase) > 0 && !isHalfMeasured) {
                const bool isTimed = std::ranges::all_of(sides, [&](size_t side) {
                    return member.calls(side, m_phase) == 0 || member.timeUs(side) > 0;
                });
                (isTimed ? m_covered : m_failed).push_back(&member);
            }
        }
    }

    bool isEmpty() const { return m_covered.empty() && m_failed.empty(); }

    void addParts() {
        std::map<std::pair<std::string, std::string>, std::pair<ModelPart, double>> parts;
        for (const Member* member : m_covered) {
            const std::string op(opOfCase(member->any().key.caseText));
            for (const size_t side : sides) {
                for (const Use& use : member->uses[side]) {
                    if (use.phase != m_phase) {
                        continue;
                    }
                    auto& [part, largestUs] =
                        parts.try_emplace({op, use.role}, ModelPart{op, use.role}, 0).first->second;
                    const double timeUs = use.calls * *member->timeUs(side);
                    part.calls[side] += use.calls;
                    part.timeUs[side] += timeUs;
                    m_impact.passUs[side] += timeUs;
                    part.largest = timeUs > largestUs ? member->any().key : part.largest;
                    largestUs = std::max(largestUs, timeUs);
                }
            }
        }
        for (auto& [name, entry] : parts) {
            m_impact.parts.push_back(std::move(entry.first));
        }
        if (const auto& hostUs = m_impact.hostUs; hostUs[0] > 0 && !m_covered.empty()) {
            m_impact.parts.push_back({"(host)", "between_graphs", {1, 1}, hostUs});
            m_impact.passUs = {m_impact.passUs[0] + hostUs[0], m_impact.passUs[1] + hostUs[1]};
        }
        std::ranges::sort(m_impact.parts, std::greater(),
                          [](const ModelPart& part) { return std::ranges::max(part.timeUs); });
    }

    void addUncovered() {
        Uncovered& uncovered = m_impact.uncovered;
        double lostUs = 0;
        for (const Member* member : m_failed) {
            auto timeUs = member->timeUs(0) ? member->timeUs(0) : member->timeUs(1);
            if (!timeUs) {
                timeUs = likelyTimeUs(member->any());
                uncovered.isEstimate |= timeUs.has_value();
            }
            ++uncovered.failed;
            uncovered.ofUnknownTime += timeUs ? 0 : 1;
            lostUs +=
                timeUs.value_or(0) * std::max(member->calls(0, m_phase), member->calls(1, m_phase));
        }
        uncovered.share = lostUs > 0 ? lostUs / (lostUs + m_impact.passUs[0]) : 0;
    }

    void addChange(bool isPaired) {
        const auto& passUs = m_impact.passUs;
        if (passUs[0] == 0 || passUs[1] == 0) {
            return;
        }
        m_impact.ratio = (passUs[1] / m_impact.tokens[1]) / (passUs[0] / m_impact.tokens[0]);
        WeightedSum sum;
        for (const Member* member : m_covered) {
            const auto share = [&](size_t side) {
                return member->calls(side, m_phase) * member->timeUs(side).value_or(0) /
                       passUs[side];
            };
            if (isPaired && member->ratio) {
                sum.add(share(1), roundLogRatios(*member->results[0], *member->results[1]));
                sum.add(share(1) - share(0), logTimesOf(*member->results[0]));
            } else {
                for (const size_t side : sides) {
                    if (share(side) > 0) {
                        sum.add(side == 0 ? -share(0) : share(1),
                                logTimesOf(*member->results[side]), isPaired ? 0 : side);
                    }
                }
            }
            addCost(*member);
        }
        // The host's time comes from one process on each side.
        constexpr double hostError = 0.1;
        const auto& hostUs = m_impact.hostUs;
        sum.allow(hostError * std::max(hostUs[0] / passUs[0], hostUs[1] / passUs[1]));
        m_impact.hostCost = (hostUs[1] - hostUs[0]) / passUs[0];
        m_impact.graphCost = passUs[1] / passUs[0] - 1 - m_impact.hostCost;
        for (const CaseCost& cost : m_impact.costs) {
            m_impact.graphCost -= cost.cost;
        }
        if (const auto radius = sum.radius(alpha); radius && *radius < 1) {
            m_impact.interval = intervalAround(std::log(*m_impact.ratio), *radius, alpha);
        }
        std::ranges::sort(m_impact.costs, std::greater(), &CaseCost::cost);
    }

private:
    void addCost(const Member& member) {
        if (!member.ratio || member.calls(1, m_phase) == 0) {
            return;
        }
        CaseCost& cost = m_impact.costs.emplace_back(CaseCost{*member.verdict});
        cost.share = member.calls(1, m_phase) * member.timeUs(0).value_or(0) / m_impact.passUs[0];
        cost.cost = cost.share * (*member.ratio - 1);
        for (const Use& use : member.uses[1]) {
            cost.roles += use.phase != m_phase ? "" : (cost.roles.empty() ? "" : ", ") + use.role;
        }
    }

    /// At the median rate of the covered cases whose work is of the same kind.
    std::optional<double> likelyTimeUs(const Result& result) const {
        const auto workOf = [](const Result& each) { return each.flop ? each.flop : each.bytes; };
        std::vector<double> timesPerWork;
        for (const Member* member : m_covered) {
            const Result& other = member->any();
            if (other.flop.has_value() == result.flop.has_value() && workOf(other) > 0 &&
                other.timeUs) {
                timesPerWork.push_back(*other.timeUs / *workOf(other));
            }
        }
        if (!workOf(result) || timesPerWork.empty()) {
            return std::nullopt;
        }
        return *workOf(result) * median(timesPerWork);
    }

    Impact& m_impact;
    Phase m_phase;
    std::vector<const Member*> m_covered;
    std::vector<const Member*> m_failed;
};

using Place = std::pair<std::string, std::optional<int>>;

/// By the backend and thread count of the side after, which the side before may name differently.
std::map<Place, std::vector<Member>> byPlace(const std::vector<Member>& members) {
    const auto placeOf = [](const Result& result) {
        return Place{result.key.backend, result.key.threads};
    };
    std::map<Place, Place> renamed;
    for (const Member& member : members) {
        if (std::ranges::count(member.results, nullptr) == 0) {
            renamed.emplace(placeOf(*member.results[0]), placeOf(*member.results[1]));
        }
    }
    std::map<Place, std::vector<Member>> places;
    for (const Member& member : members) {
        const Place place = placeOf(member.any());
        const bool isRenamed = member.results[1] == nullptr && renamed.contains(place);
        places[isRenamed ? renamed[place] : place].push_back(member);
    }
    return places;
}

void addConfirmation(Impact& impact, std::span<const Member> members) {
    for (const Member& member : members) {
        const auto fact = member.any().facts.find(confirmsFact);
        if (fact != member.any().facts.end() && fact->second == nameOf(impact.phase) &&
            member.ratio) {
            impact.confirmation = member.verdict;
            impact.confirmedTokensPerSecond = {tokensPerSecondOf(*member.results[0]),
                                               tokensPerSecondOf(*member.results[1])};
        }
    }
}

std::vector<Impact> sumUp(const std::vector<Member>& all, const BothSides<ModelCalls>& models,
                          const Comparison* comparison) {
    std::vector<Impact> impacts;
    for (const auto& [place, members] : byPlace(all)) {
        for (const Phase phase : kPhases) {
            Impact impact{models[1].name, phase, place.first, place.second};
            Summation summation(impact, members, models);
            if (summation.isEmpty()) {
                continue;
            }
            summation.addParts();
            summation.addUncovered();
            if (comparison != nullptr) {
                summation.addChange(comparison->paired);
                addConfirmation(impact, members);
            }
            impacts.push_back(std::move(impact));
        }
    }
    return impacts;
}

std::vector<std::pair<size_t, size_t>> pairsOf(const Comparison& comparison) {
    if (!comparison.paired) {
        return matchResults(comparison.before, comparison.after).pairs;
    }
    std::vector<std::pair<size_t, size_t>> pairs(
        std::min(comparison.before.results.size(), comparison.after.results.size()));
    for (size_t i = 0; i < pairs.size(); ++i) {
        pairs[i] = {i, i};
    }
    return pairs;
}

} // namespace

std::optional<double> Impact::tokensPerSecond(size_t side) const {
    const bool isWhole = uncovered.unmeasured == 0 && passUs[side] > 0;
    return isWhole ? std::optional(tokens[side] / passUs[side] * 1e6) : std::nullopt;
}

std::vector<Impact> impactsOf(const Comparison& comparison) {
    auto before = modelCallsOf(comparison.before);
    auto after = before ? modelCallsOf(comparison.after) : std::nullopt;
    if (!after) {
        return {};
    }
    const BothSides<ModelCalls> models{std::move(*before), std::move(*after)};
    std::vector<Member> members;
    members.reserve(comparison.after.results.size());
    for (size_t i = 0; i < comparison.after.results.size(); ++i) {
        members.push_back({{nullptr, &comparison.after.results[i]}, {{{}, models[1].uses[i]}}});
    }
    std::map<size_t, size_t> partners;
    std::ranges::copy(pairsOf(comparison), std::inserter(partners, partners.end()));
    for (size_t i = 0; i < comparison.before.results.size(); ++i) {
        Member& member = partners.contains(i) ? members[partners[i]] : members.emplace_back();
        member.results[0] = &comparison.before.results[i];
        member.uses[0] = models[0].uses[i];
    }
    for (size_t index = 0; const CaseVerdict& verdict : comparison.cases) {
        Member& member = members[verdict.after];
        member.verdict = index++;
        member.ratio = member.results[0] != nullptr ? verdict.ratio : std::nullopt;
    }
    return sumUp(members, models, &comparison);
}

std::vector<Impact> impactsOf(const Run& run) {
    const auto model = modelCallsOf(run);
    if (!model) {
        return {};
    }
    std::vector<Member> members;
    members.reserve(run.results.size());
    for (size_t i = 0; i < run.results.size(); ++i) {
        members.push_back({{&run.results[i], &run.results[i]}, {{model->uses[i], model->uses[i]}}});
    }
    return sumUp(members, {*model, *model}, nullptr);
}

std::string speedChangeText(double ratio) {
    const double percent = 100 * (1 / ratio - 1);
    return std::abs(percent) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

std::string speedIntervalText(const Interval& interval) {
    return speedChangeText(interval.high) + " to " + speedChangeText(interval.low);
}

std::string predictionText(const std::vector<Impact>& impacts) {
    std::string text;
    for (const Impact& impact : impacts) {
        const bool isFirstPlace =
            impact.backend == impacts.front().backend && impact.threads == impacts.front().threads;
        // The change in a part of the model says nothing of the whole.
        if (isFirstPlace && impact.ratio && impact.uncovered.unmeasured == 0) {
            text += fmt::format("{}{} {}", text.empty() ? "" : ", ", nameOf(impact.phase),
                                speedChangeText(*impact.ratio));
            text += impact.interval ? " (" + speedIntervalText(*impact.interval) + ")" : "";
        }
    }
    return text;
}

} // namespace opscope
