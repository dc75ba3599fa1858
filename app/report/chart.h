#pragma once

// A chart, apart from what draws it. Ranges, ticks and stacking are already worked out, so that the
// window and every report draw the same picture. All strings are plain text.

#include "app/report/tone.h"

#include <string>
#include <vector>

namespace opscope {

/// The side before is always a circle, and the side after a square.
enum class Symbol { None, Circle, Square, Triangle, Diamond };

struct Point {
    double x = 0;
    double y = 0;
    std::string label; ///< Shown when the pointer rests on the point.
    double base = 0;   ///< A bar reaches from here to y.
};

struct Series {
    enum class Kind { Line, Scatter, Bars };
    std::string name; ///< For the legend.
    Kind kind = Kind::Line;
    Tone tone = Tone::Plain;
    int hue = 0; ///< Tells series of plain tone apart.
    Symbol symbol = Symbol::None;
    bool dashed = false;
    double barWidth = 0;       ///< In units of x; a bar is centred on its point.
    std::vector<Point> points; ///< Finite, and positive along a logarithmic axis.
};

/// As `#rrggbb`; readable on light and dark backgrounds.
std::string colourOf(const Series& series);

struct Tick {
    double value = 0;
    std::string label;
};

struct Axis {
    std::string title;
    bool logarithmic = false;
    double min = 0;
    double max = 1;
    std::vector<Tick> ticks; ///< Ascending, within the range, and with distinct labels.
    /// Dashed grey lines across the chart at these values: no change, the tolerance.
    std::vector<double> references;
};

struct Chart {
    std::string name; ///< Short and stable: `opscope report --chart NAME` asks for it.
    std::string title;
    Axis x;
    Axis y;
    std::vector<Series> series; ///< Empty where there is nothing to draw.
};

} // namespace opscope
