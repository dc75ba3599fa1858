#include "db/analysis/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace opscope {

double mean(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return values.size() % 2 == 1 ? *middle
                                  : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

double sampleVariance(std::span<const double> values) {
    const double centre = mean(values);
    double squares = 0;
    for (const double value : values) {
        squares += (value - centre) * (value - centre);
    }
    return squares / static_cast<double>(values.size() - 1);
}

double robustDeviation(std::vector<double> values) {
    constexpr double deviationsPerMad = 1.4826;
    const double centre = median(values);
    for (double& value : values) {
        value = std::abs(value - centre);
    }
    return deviationsPerMad * median(std::move(values));
}

double studentFactor(double degreesOfFreedom, double alpha) {
    // Plain doubles are exact enough, and several times faster than Boost's long doubles.
    using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const boost::math::students_t_distribution<double, Policy> student(degreesOfFreedom);
    return quantile(complement(student, alpha / 2));
}

std::optional<double> studentRadius(std::span<const double> values, double alpha) {
    if (values.size() < 2) {
        return std::nullopt;
    }
    const auto n = static_cast<double>(values.size());
    return studentFactor(n - 1, alpha) * std::sqrt(sampleVariance(values) / n);
}

// The Gaussian-mixture t sequence of Wang and Ramdas (arXiv 2310.03722).
std::optional<double> sequenceRadius(size_t count, double variance, double alpha) {
    constexpr double priorPrecision = 0.25;
    if (count < 2) {
        return std::nullopt;
    }
    const auto n = static_cast<double>(count);
    const double weight = n + priorPrecision;
    const double a = std::pow(alpha * alpha * priorPrecision / weight, 1 / n);
    const double denominator = weight * a - priorPrecision;
    if (denominator <= 0) {
        return std::nullopt;
    }
    return std::sqrt(variance * weight * (1 - a) / denominator);
}

} // namespace opscope
