#include "db/analysis/steps.h"

#include "db/analysis/statistics.h"

#include <algorithm>
#include <cmath>

namespace opscope {
namespace {

// In log-likelihood. No value costs more than the cap, however wild, so a new level has to be seen
// several times before it pays for its penalty.
constexpr double costCap = 4;
constexpr double leastPenalty = 9;
constexpr double nearlyAsGood = 3;

/// From differences, which a step barely touches. Those over a few places also hold the drift that
/// neighbours share.
double noiseOf(std::span<const double> values) {
    std::vector<double> gaps;
    for (size_t lag = 1; lag == 1 || (lag <= 4 && lag * 8 <= values.size()); ++lag) {
        for (size_t i = lag; i < values.size(); ++i) {
            gaps.push_back(std::abs(values[i] - values[i - lag]));
        }
    }
    constexpr double deviationsPerMedianGap = 1.048;
    return deviationsPerMedianGap * median(std::move(gaps));
}

double costOf(double value, double level, double noise) {
    const double distance = (value - level) / noise;
    return std::min(distance * distance / 2, costCap);
}

/// The values themselves, thinned to a third of the noise.
std::vector<double> candidateLevels(std::span<const double> values, double noise) {
    std::vector<double> levels(values.begin(), values.end());
    std::ranges::sort(levels);
    size_t kept = 1;
    for (const double level : levels) {
        if (level - levels[kept - 1] > noise / 3) {
            levels[kept++] = level;
        }
    }
    levels.resize(kept);
    return levels;
}

/// The cheapest path through the levels, exactly. Gives where each stretch starts, and the end.
std::vector<size_t> cheapestEdges(std::span<const double> values, double noise) {
    const double penalty =
        std::max(leastPenalty, 2 + 2 * std::log(static_cast<double>(values.size())));
    const auto levels = candidateLevels(values, noise);
    std::vector<double> costs(levels.size());
    std::vector<size_t> starts(levels.size());
    std::vector<size_t>
        bestStarts; ///< Of the last stretch, in the best path that ends at each value.
    double best = 0;
    for (size_t i = 0; i < values.size(); ++i) {
        for (size_t level = 0; level < levels.size(); ++level) {
            if (costs[level] > best + penalty) {
                costs[level] = best + penalty;
                starts[level] = i;
            }
            costs[level] += costOf(values[i], levels[level], noise);
        }
        const auto cheapest = std::ranges::min_element(costs);
        best = *cheapest;
        bestStarts.push_back(starts[cheapest - costs.begin()]);
    }
    std::vector edges{values.size()};
    while (edges.back() > 0) {
        edges.push_back(bestStarts[edges.back() - 1]);
    }
    std::ranges::reverse(edges);
    return edges;
}

double levelOf(std::span<const double> values, size_t begin, size_t end) {
    const auto stretch = values.subspan(begin, end - begin);
    return median({stretch.begin(), stretch.end()});
}

/// Removes the smallest step for as long as it is too small, since each removal moves a level.
void dropSmallSteps(std::span<const double> values, std::vector<size_t>& edges, double smallest) {
    while (edges.size() > 2) {
        std::vector<double> heights;
        for (size_t i = 1; i + 1 < edges.size(); ++i) {
            heights.push_back(std::abs(levelOf(values, edges[i], edges[i + 1]) -
                                       levelOf(values, edges[i - 1], edges[i])));
        }
        const auto lowest = std::ranges::min_element(heights);
        if (*lowest >= smallest) {
            return;
        }
        edges.erase(edges.begin() + 1 + (lowest - heights.begin()));
    }
}

/// The best place for one step between two known levels, under errors with heavy tails.
LevelChange placeStep(std::span<const double> values, size_t begin, size_t edge, size_t end,
                      double noise) {
    LevelChange change{.before = levelOf(values, begin, edge), .after = levelOf(values, edge, end)};
    const auto cost = [&](double distance) {
        constexpr double freedom = 4;
        return (freedom + 1) / 2 * std::log1p(distance * distance / (noise * noise * freedom));
    };
    std::vector<double> costs;
    double sum = 0;
    for (size_t i = begin; i + 1 < end; ++i) {
        sum += cost(values[i] - change.before) - cost(values[i] - change.after);
        costs.push_back(sum);
    }
    const auto best = std::ranges::min_element(costs);
    const auto isClose = [&](double each) { return each <= *best + nearlyAsGood; };
    change.at = begin + 1 + (best - costs.begin());
    change.earliest = begin + 1 + (std::ranges::find_if(costs, isClose) - costs.begin());
    change.latest =
        end - 1 - (std::find_if(costs.rbegin(), costs.rend(), isClose) - costs.rbegin());
    return change;
}

} // namespace

Levels findLevels(std::span<const double> values, double smallest) {
    if (values.size() < 2) {
        return {};
    }
    Levels found{.noise = noiseOf(values)};
    // Finer differences than this do not matter, however quiet the machine is.
    const double noise = std::max(found.noise, smallest / 5);
    auto edges = cheapestEdges(values, noise);
    dropSmallSteps(values, edges, smallest);
    for (size_t i = 1; i + 1 < edges.size(); ++i) {
        found.changes.push_back(placeStep(values, edges[i - 1], edges[i], edges[i + 1], noise));
        edges[i] = found.changes.back().at;
    }
    return found;
}

} // namespace opscope
