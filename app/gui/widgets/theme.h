#pragma once

#include "app/report/tone.h"

#include <QColor>
#include <QString>
#include <string_view>

namespace opscope {

/// Bad and good are orange and blue, which every common kind of colour blindness tells apart.
struct Theme {
    QColor window;
    QColor surface; ///< Behind tables, charts and text.
    QColor stripe;
    QColor line;
    QColor text;
    QColor muted;
    QColor accent;
    QColor selection; ///< Faint, so that text and bars keep their colours on it.
    QColor bad;
    QColor good;

    QColor colourOf(Tone tone) const;

    static const Theme& light();
    static const Theme& dark();
    static const Theme& current();
    /// Makes it current, and sets the application's palette and style.
    void apply() const;
};

/// Text from a database or a file, made fit for one line of a widget.
QString shown(std::string_view text);
/// The same, for widgets that take rich text. Tooltips do.
QString escaped(std::string_view text);
QString tooltipOf(std::string_view text);

} // namespace opscope
