#pragma once

#include <optional>
#include <span>
#include <vector>

namespace opscope {

/// These need at least one value.
double mean(std::span<const double> values);
double median(std::vector<double> values);
/// With n − 1 in the denominator; needs two values.
double sampleVariance(std::span<const double> values);

/// The standard deviation that the median absolute deviation implies, which outliers barely move.
double robustDeviation(std::vector<double> values);

/// How many standard errors a two-sided Student interval with error rate `alpha` reaches.
double studentFactor(double degreesOfFreedom, double alpha);

/// Half the width of Student's interval for the mean. Valid for one look at the data.
std::optional<double> studentRadius(std::span<const double> values, double alpha);

/// Half the width of a t confidence sequence for the mean: with probability 1 − alpha it covers the
/// true mean after every observation at once, so it may be used to decide when to stop.
/// `variance` has n in the denominator. Empty while there are too few observations for a bound.
std::optional<double> sequenceRadius(size_t count, double variance, double alpha);

} // namespace opscope
