#pragma once

#include <optional>
#include <span>
#include <vector>

namespace opscope {

/// The uncertainty of a weighted sum of means of logarithms, each from its own number of rounds.
/// Terms that were measured in one round shared its processes, so their errors add before they are
/// squared.
class WeightedSum {
public:
    /// `observations` has one value for each round, from the first. Terms with another `session`
    /// shared no round with this one.
    void add(double weight, std::span<const double> observations, size_t session = 0);

    /// Widens the interval by an error that is not measured.
    void allow(double error) { m_allowance += error; }

    /// Half the width of Student's interval. Nothing where too much rests on single observations.
    std::optional<double> radius(double alpha) const;

private:
    std::vector<std::vector<double>> m_errors; ///< By session, then by round.
    double m_variances = 0;
    double m_variancesPerFreedom = 0;
    double m_weightWithoutSpread = 0;
    double m_allowance = 0;
};

} // namespace opscope
