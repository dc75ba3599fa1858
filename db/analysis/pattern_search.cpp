#include "db/analysis/pattern_search.h"

#include "db/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace opscope {
namespace {

constexpr double falseFindingRate = 0.01;
constexpr size_t mostConditions = 3;
constexpr size_t mostListedValues = 6;
constexpr size_t beamWidth = 5;
constexpr double fewestCases = 3;
/// A further condition, or a further listed value, must explain this much more to be worth reading.
constexpr double conditionCost = 1.15;
constexpr double valueCost = 1.02;
/// Of two ways to say the same split, name the side that changed.
constexpr double unchangedSideCost = 1.2;
/// Rounded figures can agree exactly.
constexpr double leastVariance = 0.002 * 0.002;

struct Moments {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double slower = 0;
    double faster = 0;

    static Moments of(const Change& change) {
        return {1, change.logRatio, change.logRatio * change.logRatio,
                change.verdict == Verdict::Slower ? 1.0 : 0.0,
                change.verdict == Verdict::Faster ? 1.0 : 0.0};
    }

    Moments& add(const Moments& other, double sign = 1) {
        count += sign * other.count;
        sum += sign * other.sum;
        squares += sign * other.squares;
        slower += sign * other.slower;
        faster += sign * other.faster;
        return *this;
    }

    double mean() const { return sum / count; }
    double variance() const {
        return std::max((squares - sum * mean()) / (count - 1), leastVariance);
    }
};

double logChoose(double n, double k) {
    return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
}

/// Both tests must agree. Student's is misled where short cases are noisier than long ones, and
/// Welch's by a few cases that happen to lie close together.
bool meansDiffer(const Moments& in, const Moments& out, double logAlpha) {
    const auto exceeds = [&](double variance, double freedom) {
        const double t = std::abs(in.mean() - out.mean()) / std::sqrt(variance);
        return t > 3 && t > studentFactor(freedom, std::exp(std::max(logAlpha, -100.0)));
    };
    const double freedom = in.count + out.count - 2;
    const double pooled =
        (in.variance() * (in.count - 1) + out.variance() * (out.count - 1)) / freedom;
    const double a = in.variance() / in.count;
    const double b = out.variance() / out.count;
    return exceeds(pooled / in.count + pooled / out.count, freedom) &&
           exceeds(a + b, (a + b) * (a + b) / (a * a / (in.count - 1) + b * b / (out.count - 1)));
}

/// A few cases can be too few for their spread to be known, but each has a verdict of its own.
/// This bounds the chance that so many of those would fall inside together.
bool verdictsGather(const Moments& in, const Moments& out, double logAlpha) {
    const auto verdicts = in.mean() > out.mean() ? &Moments::slower : &Moments::faster;
    const double inside = in.*verdicts;
    return inside >= 0.75 * in.count && logChoose(in.count, inside) +
                                                logChoose(inside + out.*verdicts, inside) -
                                                logChoose(in.count + out.count, inside) <
                                            logAlpha;
}

struct Candidate {
    std::vector<Condition> conditions;
    double logChoices = 0; ///< How many others like it could have been picked.
    double cost = 1;
    double score = 0;
};

/// A beam search over conjunctions, by the sum of squares between inside and outside.
class Search {
public:
    Search(const FeatureTable& table, std::span<const Change> changes, std::span<const size_t> rows,
           PatternLimits limits)
        : m_table(table), m_changes(changes), m_rows(rows), m_limits(limits) {
        for (const size_t row : rows) {
            m_all.add(Moments::of(changes[row]));
        }
    }

    std::vector<Condition> run() {
        m_beam.resize(1);
        for (size_t depth = 0; depth < mostConditions; ++depth) {
            for (const Candidate& parent : std::exchange(m_beam, {})) {
                refine(parent);
            }
        }
        return m_best.conditions;
    }

private:
    struct Level {
        uint32_t value = 0;
        Moments moments;
    };

    void refine(const Candidate& parent) {
        std::vector<std::vector<Level>> levels(m_table.features.size());
        m_parentCases = 0;
        for (const size_t row : m_rows) {
            if (!meets(m_table, row, parent.conditions)) {
                continue;
            }
            ++m_parentCases;
            for (const auto [feature, value] : m_table.cases[row]) {
                levels[feature].resize(m_table.features[feature].values.size());
                levels[feature][value].value = value;
                levels[feature][value].moments.add(Moments::of(m_changes[row]));
            }
        }
        double varying = 0;
        for (auto& each : levels) {
            std::erase_if(each, [](const Level& level) { return level.moments.count == 0; });
            varying += !each.empty() && each.front().moments.count < m_parentCases ? 1 : 0;
        }
        Candidate base = parent;
        base.logChoices += std::log(std::max(varying, 1.0));
        base.cost *= parent.conditions.empty() ? 1 : conditionCost;
        for (uint32_t feature = 0; feature < levels.size(); ++feature) {
            if (m_table.features[feature].numeric && levels[feature].size() > 2) {
                tryThresholds(base, feature, levels[feature]);
            } else {
                tryLists(base, feature, levels[feature]);
            }
        }
    }

    void tryThresholds(const Candidate& base, uint32_t feature, const std::vector<Level>& levels) {
        using enum Condition::Kind;
        const double logChoices = std::log(3.0 * levels.size());
        Moments below;
        Moments above;
        for (const Level& level : levels) {
            above.add(level.moments);
            consider(base, {feature, OneOf, {level.value}}, level.moments, logChoices,
                     &level == &levels.front() ? 1 : valueCost);
        }
        for (const Level& level : std::span(levels).first(levels.size() - 1)) {
            below.add(level.moments);
            above.add(level.moments, -1);
            consider(base, {feature, Above, {level.value}}, above, logChoices, 1);
            consider(base, {feature, AtMost, {level.value}}, below, logChoices, valueCost);
        }
    }

    /// The best list of values is always a run from one end of their order by mean.
    void tryLists(const Candidate& base, uint32_t feature, std::vector<Level>& levels) {
        std::ranges::stable_sort(levels, {},
                                 [](const Level& level) { return level.moments.mean(); });
        for (int end = 0; end < 2; ++end) {
            Condition condition{feature};
            Moments listed;
            for (const Level& level :
                 std::span(levels).first(std::min(levels.size(), mostListedValues))) {
                condition.values.push_back(level.value);
                const auto size = static_cast<double>(condition.values.size());
                consider(base, condition, listed.add(level.moments),
                         logChoose(levels.size(), size) + 2 * std::log(size),
                         std::pow(valueCost, size - 1));
            }
            std::ranges::reverse(levels);
        }
    }

    void consider(const Candidate& base, const Condition& condition, const Moments& in,
                  double logChoices, double cost) {
        const Moments out = Moments(m_all).add(in, -1);
        if (in.count < fewestCases || out.count < fewestCases || in.count == m_parentCases) {
            return;
        }
        const double contrast = in.mean() - out.mean();
        const double gain = contrast * contrast * in.count * out.count / m_all.count;
        const double score = gain / (base.cost * cost) /
                             (std::abs(in.mean()) < std::abs(out.mean()) ? unchangedSideCost : 1);
        // Equal splits differ by rounding; the earlier feature is the one to name.
        const auto beats = [&](const Candidate& other) { return score > other.score * (1 + 1e-9); };
        const bool inBeam = m_beam.size() < beamWidth || beats(m_beam.back());
        const double logAlpha =
            std::log(falseFindingRate / mostConditions) - base.logChoices - logChoices;
        const bool isBest = beats(m_best) && std::abs(contrast) >= m_limits.leastContrast &&
                            gain >= m_limits.leastGain &&
                            (verdictsGather(in, out, logAlpha) || meansDiffer(in, out, logAlpha));
        if (!inBeam && !isBest) {
            return;
        }
        Candidate candidate{base.conditions, base.logChoices + logChoices, base.cost * cost, score};
        candidate.conditions.push_back(condition);
        if (isBest) {
            m_best = candidate;
        }
        if (inBeam) {
            m_beam.insert(std::ranges::find_if(m_beam, beats), std::move(candidate));
            m_beam.resize(std::min(m_beam.size(), beamWidth));
        }
    }

    const FeatureTable& m_table;
    std::span<const Change> m_changes;
    std::span<const size_t> m_rows;
    PatternLimits m_limits;
    Moments m_all;
    double m_parentCases = 0;
    std::vector<Candidate> m_beam;
    Candidate m_best;
};

} // namespace

bool meets(const FeatureTable& table, size_t row, std::span<const Condition> conditions) {
    return std::ranges::all_of(conditions, [&](const Condition& condition) {
        const auto value = table.valueOf(row, condition.feature);
        return value && (condition.kind == Condition::Kind::OneOf
                             ? std::ranges::count(condition.values, *value) > 0
                             : (*value > condition.values.front()) ==
                                   (condition.kind == Condition::Kind::Above));
    });
}

std::vector<Condition> bestPattern(const FeatureTable& table, std::span<const Change> changes,
                                   std::span<const size_t> rows, PatternLimits limits) {
    return Search(table, changes, rows, limits).run();
}

} // namespace opscope
