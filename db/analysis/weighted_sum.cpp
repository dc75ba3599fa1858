#include "db/analysis/weighted_sum.h"

#include "db/analysis/statistics.h"

#include <cmath>

namespace opscope {

void WeightedSum::add(double weight, std::span<const double> observations, size_t session) {
    if (observations.size() < 2) {
        m_weightWithoutSpread += std::abs(weight);
        return;
    }
    m_errors.resize(std::max(m_errors.size(), session + 1));
    auto& errors = m_errors[session];
    errors.resize(std::max(errors.size(), observations.size()));
    const auto n = static_cast<double>(observations.size());
    const double centre = mean(observations);
    for (size_t round = 0; round < observations.size(); ++round) {
        const double error = weight * (observations[round] - centre) / std::sqrt(n * (n - 1));
        errors[round] += error;
        m_variances += error * error;
        m_variancesPerFreedom += error * error / (n - 1);
    }
}

std::optional<double> WeightedSum::radius(double alpha) const {
    // A term that was measured once is taken to be off by a generous amount.
    constexpr double mostWeightWithoutSpread = 0.05;
    constexpr double assumedError = 0.2;
    if (m_weightWithoutSpread > mostWeightWithoutSpread || m_variances == 0) {
        return std::nullopt;
    }
    double variance = 0;
    for (const auto& errors : m_errors) {
        for (const double error : errors) {
            variance += error * error;
        }
    }
    // With few rounds, errors can cancel by luck; they are never taken to be less than independent.
    return studentFactor(m_variances / m_variancesPerFreedom, alpha) *
               std::sqrt(std::max(variance, m_variances)) +
           assumedError * m_weightWithoutSpread + m_allowance;
}

} // namespace opscope
