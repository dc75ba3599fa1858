#pragma once

// Ranges and ticks that fit a chart's points.

#include "app/report/chart.h"

#include <functional>

namespace opscope {

using TickText = std::function<std::string(double)>;

/// Reaches round numbers on both sides, no closer together than `leastStep`.
Axis linearAxis(std::string title, double low, double high, double leastStep = 0,
                const TickText& text = {});
/// Both ends must be positive.
Axis logarithmicAxis(std::string title, double low, double high, const TickText& text = {});
/// Logarithmic, with ticks at the thread counts that the series have.
Axis threadsAxis(const std::vector<Series>& series);

/// For values that are log2 of a ratio; its ticks read as changes.
Axis changeAxis(double low, double high);
/// The tick text of an axis of time.
std::string shortTimeText(double microseconds);

struct Extent {
    double low = 0;
    double high = 0;
};

/// From 1 to 1 where there are no points.
Extent extentOf(const std::vector<Series>& series, double Point::* coordinate);

} // namespace opscope
