#include "app/report/axes.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <optional>
#include <set>

namespace opscope {
namespace {

constexpr int wantedTicks = 7;

Tick tickAt(double value, const TickText& text) {
    return {value, text ? text(value) : fmt::format("{:g}", value)};
}

/// The next of 1, 2, 5, 10, 20, ...
double roundUp(double value) {
    const double decade = std::pow(10, std::floor(std::log10(value)));
    const double digit = value / decade;
    return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

} // namespace

Axis linearAxis(std::string title, double low, double high, double leastStep,
                const TickText& text) {
    const double span = std::max(high - low, high == 0 && low == 0 ? 1 : std::abs(high) * 1e-3);
    const double step = std::max(roundUp(span / wantedTicks), leastStep);
    const double first = std::floor(low / step);
    const double steps = std::max(std::ceil(high / step) - first, 1.0);
    Axis axis{.title = std::move(title), .min = first * step, .max = (first + steps) * step};
    for (int i = 0; i <= steps; ++i) {
        axis.ticks.push_back(tickAt((first + i) * step, text));
    }
    return axis;
}

Axis logarithmicAxis(std::string title, double low, double high, const TickText& text) {
    const double margin = std::max(std::pow(high / low, 0.06), 1.02);
    Axis axis{std::move(title), true, low / margin, high * margin};
    if (high / low < 8) {
        // Too few of 1, 2 and 5 would fall in the range.
        axis.ticks = linearAxis("", axis.min, axis.max, 0, text).ticks;
        std::erase_if(axis.ticks, [&](const Tick& tick) {
            return tick.value < axis.min || tick.value > axis.max;
        });
        return axis;
    }
    const int first = static_cast<int>(std::floor(std::log10(axis.min)));
    const int last = static_cast<int>(std::floor(std::log10(axis.max)));
    for (int power = first; power <= last; power += 1 + (last - first) / 12) {
        for (const int digit : {1, 2, 5}) {
            const double value = digit * std::pow(10, power);
            if (value >= axis.min && value <= axis.max && (digit == 1 || high / low < 300)) {
                axis.ticks.push_back(tickAt(value, text));
            }
        }
    }
    return axis;
}

Axis threadsAxis(const std::vector<Series>& series) {
    const auto [low, high] = extentOf(series, &Point::x);
    const double margin = std::max(std::pow(high / low, 0.03), 1.02);
    Axis axis{"Threads", true, low / margin, high * margin};
    std::set<double, std::greater<>> counts;
    for (const Series& each : series) {
        for (const Point& point : each.points) {
            counts.insert(point.x);
        }
    }
    for (const double count : counts) {
        if (axis.ticks.empty() || axis.ticks.back().value / count > margin * margin) {
            axis.ticks.push_back(tickAt(count, {}));
        }
    }
    std::ranges::reverse(axis.ticks);
    return axis;
}

std::string shortTimeText(double microseconds) {
    return microseconds < 1     ? fmt::format("{:g} ns", microseconds * 1e3)
           : microseconds < 1e3 ? fmt::format("{:g} µs", microseconds)
           : microseconds < 1e6 ? fmt::format("{:g} ms", microseconds / 1e3)
                                : fmt::format("{:g} s", microseconds / 1e6);
}

Axis changeAxis(double low, double high) {
    Axis axis{.title = "Change in time (right is slower)", .min = low, .max = high};
    const bool narrow = high - low < 1.5 && high < 1 && low > -1;
    const Axis steps = narrow
                           ? linearAxis("", (std::exp2(low) - 1) * 100, (std::exp2(high) - 1) * 100)
                           : linearAxis("", low, high, high - low < 3 ? 0.5 : 1);
    for (const Tick& step : steps.ticks) {
        const double value = narrow ? std::log2(1 + step.value / 100) : step.value;
        if (value >= low && value <= high) {
            axis.ticks.push_back({value, value == 0 ? "0"
                                         : narrow   ? fmt::format("{:+g}%", step.value)
                                                    : fmt::format("×{:.3g}", std::exp2(value))});
        }
    }
    return axis;
}

Extent extentOf(const std::vector<Series>& series, double Point::* coordinate) {
    std::optional<Extent> extent;
    for (const Series& each : series) {
        for (const Point& point : each.points) {
            const double value = point.*coordinate;
            extent = extent ? Extent{std::min(extent->low, value), std::max(extent->high, value)}
                            : Extent{value, value};
        }
    }
    return extent.value_or(Extent{1, 1});
}

} // namespace opscope
