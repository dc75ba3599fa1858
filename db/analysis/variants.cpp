#include "db/analysis/variants.h"

#include "db/analysis/case_text.h"
#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"

#include <algorithm>
#include <numeric>

namespace opscope {
namespace {

/// One round shows nothing of the spread, so it only removes what is this far behind.
constexpr double firstRoundMargin = 0.15;
constexpr size_t leastRounds = 3;
/// Two-sided: in each round, an entrant that should stay is dropped with half this probability.
constexpr double dropErrorRate = 0.1;
constexpr double confidence = 0.95;

bool hasRun(const Result& result) { return result.status == Status::Ok && !result.rounds.empty(); }

/// log(its time ÷ the other's) in each round that both have.
std::vector<double> logRatios(const Result& result, const Result& other) {
    std::vector<double> ratios = roundMedians(result);
    const std::vector<double> others = roundMedians(other);
    ratios.resize(std::min(ratios.size(), others.size()));
    for (size_t round = 0; round < ratios.size(); ++round) {
        ratios[round] = std::log(ratios[round] / others[round]);
    }
    return ratios;
}

double meanLogTime(const Result& result) {
    double sum = 0;
    for (const double time : roundMedians(result)) {
        sum += std::log(time);
    }
    return sum / static_cast<double>(result.rounds.size());
}

/// How far the mean of `rounds` ratios may be off, by the spread of all entrants together.
double marginOf(std::span<const std::vector<double>> allRatios, size_t rounds) {
    double squares = 0;
    double freedom = 0;
    for (const auto& ratios : allRatios) {
        if (ratios.size() > 1) {
            squares += sampleVariance(ratios) * static_cast<double>(ratios.size() - 1);
            freedom += static_cast<double>(ratios.size() - 1);
        }
    }
    return freedom == 0 ? firstRoundMargin
                        : studentFactor(freedom, dropErrorRate) *
                              std::sqrt(squares / freedom / static_cast<double>(rounds));
}

void rank(Race& race, const Run& run) {
    const auto timeOf = [&](const Standing& standing) {
        const Result& result = run.results[standing.result];
        return result.status == Status::Ok ? result.timeUs.value_or(HUGE_VAL) : HUGE_VAL;
    };
    std::ranges::stable_sort(race.standings, {}, timeOf);
    const double fastest = timeOf(race.standings.front());
    for (size_t i = 0; i < race.standings.size(); ++i) {
        Standing& standing = race.standings[i];
        if (std::isfinite(timeOf(standing)) && fastest > 0) {
            standing.ratio = timeOf(standing) / fastest;
        }
        if (run.results[standing.result].facts.contains(variant_fact::isDefault)) {
            race.ofDefault = i;
        }
    }
    const Standing& usual = race.standings[race.ofDefault];
    if (race.ofDefault > 0 && usual.ratio) {
        const auto ratios =
            logRatios(run.results[usual.result], run.results[race.winner()->result]);
        if (const auto radius = studentRadius(ratios, 1 - confidence)) {
            race.defaultInterval = {*usual.ratio / std::exp(*radius),
                                    *usual.ratio * std::exp(*radius), confidence};
        }
    }
}

} // namespace

std::optional<size_t> leaderOf(std::span<const Result> entrants) {
    const auto merit = [&](size_t i) {
        return std::pair(entrants[i].rounds.size(), -meanLogTime(entrants[i]));
    };
    std::optional<size_t> leader;
    for (size_t i = 0; i < entrants.size(); ++i) {
        if (hasRun(entrants[i]) && (!leader || merit(i) > merit(*leader))) {
            leader = i;
        }
    }
    return leader;
}

void settleTimes(std::span<Result> entrants) {
    const auto leader = leaderOf(entrants);
    for (Result& result : entrants) {
        result.timeUs.reset();
        if (hasRun(result)) {
            // One that dropped out as the leader's equal does not win on its fewer rounds.
            const double behind = std::max(mean(logRatios(result, entrants[*leader])),
                                           &result == &entrants[*leader] ? 0 : 1e-6);
            result.timeUs = median(roundMedians(entrants[*leader])) * std::exp(behind);
        }
    }
}

std::vector<size_t> stillRacing(std::span<const Result> entrants, double tolerance) {
    const auto leader = leaderOf(entrants);
    if (!leader) {
        return {};
    }
    const size_t rounds = entrants[*leader].rounds.size();
    std::vector<std::vector<double>> ratios(entrants.size());
    for (size_t i = 0; i < entrants.size(); ++i) {
        if (i != *leader && hasRun(entrants[i])) {
            ratios[i] = logRatios(entrants[i], entrants[*leader]);
        }
    }
    const double margin = marginOf(ratios, rounds);
    std::vector<size_t> racing{*leader};
    for (size_t i = 0; i < entrants.size(); ++i) {
        if (ratios[i].size() == rounds &&
            (mean(ratios[i]) - margin < -tolerance / 2 || (i == 0 && rounds < leastRounds))) {
            racing.push_back(i);
        }
    }
    return racing.size() > 1 ? racing : std::vector<size_t>();
}

std::vector<Race> racesOf(const Run& run) {
    std::vector<Race> races;
    std::map<ResultKey, size_t> places;
    for (size_t i = 0; i < run.results.size(); ++i) {
        const Result& result = run.results[i];
        if (result.facts.contains(variant_fact::caseText) &&
            result.facts.contains(variant_fact::name)) {
            const ResultKey key{result.facts.at(variant_fact::caseText), result.key.backend,
                                result.key.threads};
            if (places.emplace(key, races.size()).second) {
                races.push_back({key});
            }
            races[places[key]].standings.push_back({result.facts.at(variant_fact::name), i});
        }
    }
    for (Race& race : races) {
        rank(race, run);
    }
    return races;
}

std::vector<VariantMean> variantMeans(std::span<const Race> races) {
    std::map<std::string, std::pair<VariantMean, double>> sums;
    for (const Race& race : races) {
        for (const Standing& standing : race.standings) {
            auto& [tally, logSum] = sums[naturalKey(standing.variant)];
            tally.variant = standing.variant;
            tally.wins += &standing == race.winner() ? 1 : 0;
            if (standing.ratio) {
                logSum += std::log(*standing.ratio);
                tally.ratio = std::exp(logSum / static_cast<double>(++tally.races));
            }
        }
    }
    std::vector<VariantMean> means;
    means.reserve(sums.size());
    for (auto& entry : sums) {
        means.push_back(std::move(entry.second.first));
    }
    return means;
}

std::optional<double> meanDefaultRatio(std::span<const Race> races) {
    std::vector<double> logs;
    for (const Race& race : races) {
        if (const auto ratio = race.standings[race.ofDefault].ratio) {
            logs.push_back(std::log(*ratio));
        }
    }
    return logs.empty() ? std::nullopt : std::optional(std::exp(mean(logs)));
}

} // namespace opscope
