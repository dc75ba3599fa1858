#include "app/gui/widgets/theme.h"

#include "app/report/text.h"

#include <QApplication>
#include <QPalette>

namespace opscope {
namespace {

const Theme* currentTheme = nullptr;

constexpr auto styleRules = R"(
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { color: @muted; background: transparent; border: none;
               border-bottom: 2px solid transparent; padding: 6px 12px; }
QTabBar::tab:hover, QTabBar::tab:selected { color: @text; }
QTabBar::tab:selected { border-bottom-color: @accent; }
QTabWidget::pane { border: none; }
QTableView, QTextBrowser { background: @surface; border: 1px solid @line; }
QTableView:focus { border-color: @muted; }
QHeaderView { background: @surface; }
QHeaderView::section { background: @surface; color: @muted; border: none; padding: 4px 6px;
                       border-bottom: 1px solid @line; border-right: 1px solid @stripe; }
QScrollBar { background: @surface; border: none; }
QScrollBar:vertical { width: 12px; }
QScrollBar:horizontal { height: 12px; }
QScrollBar::handle { background: @line; border-radius: 3px; margin: 3px; min-width: 24px; }
QScrollBar::handle:vertical { min-width: 0; min-height: 24px; }
QScrollBar::handle:hover { background: @muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QAbstractScrollArea::corner { background: @surface; border: none; }
QSplitter::handle { background: transparent; }
QStatusBar { color: @muted; }
QStatusBar::item { border: none; }
QToolTip { color: @text; background: @surface; border: 1px solid @muted; padding: 3px; }
QLabel#headline { font-size: 13pt; font-weight: 600; }
QLabel#muted { color: @muted; }
QLineEdit[invalid="true"] { border: 2px solid @bad; border-radius: 2px; padding: 1px; }
QFrame#notice { background: @selection; border-left: 4px solid @accent; }
QFrame#notice[error="true"] { background: @surface; border: 1px solid @bad; border-left-width: 4px; }
)";

QPalette paletteOf(const Theme& theme) {
    QPalette palette(theme.window, theme.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                            QPalette::HighlightedText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.muted);
    }
    palette.setColor(QPalette::Base, theme.surface);
    palette.setColor(QPalette::AlternateBase, theme.stripe);
    palette.setColor(QPalette::ToolTipBase, theme.surface);
    palette.setColor(QPalette::Highlight, theme.selection);
    palette.setColor(QPalette::PlaceholderText, theme.muted);
    palette.setColor(QPalette::Link, theme.accent);
    return palette;
}

} // namespace

QColor Theme::colourOf(Tone tone) const {
    return tone == Tone::Bad ? bad : tone == Tone::Good ? good : tone == Tone::Muted ? muted : text;
}

const Theme& Theme::light() {
    static const Theme theme{.window = 0xf3f4f6,
                             .surface = 0xffffff,
                             .stripe = 0xf6f7f9,
                             .line = 0xd8dce2,
                             .text = 0x1c2128,
                             .muted = 0x626b77,
                             .accent = 0x0b68b3,
                             .selection = 0xcfe3f7,
                             .bad = 0xb34700,
                             .good = 0x0b68b3};
    return theme;
}

const Theme& Theme::dark() {
    static const Theme theme{.window = 0x2a2e35,
                             .surface = 0x1d2025,
                             .stripe = 0x23272d,
                             .line = 0x3d434c,
                             .text = 0xe6e9ed,
                             .muted = 0x9ba4b0,
                             .accent = 0x62b4f0,
                             .selection = 0x2b4561,
                             .bad = 0xff9d57,
                             .good = 0x62b4f0};
    return theme;
}

const Theme& Theme::current() { return currentTheme != nullptr ? *currentTheme : light(); }

void Theme::apply() const {
    if (qApp->styleSheet().isEmpty()) {
        // The one style that takes all of its colours from the palette.
        QApplication::setStyle("Fusion");
    }
    currentTheme = this;
    QString sheet = styleRules;
    for (const auto& [name, colour] : {std::pair{"@surface", surface},
                                       {"@stripe", stripe},
                                       {"@line", line},
                                       {"@text", text},
                                       {"@muted", muted},
                                       {"@accent", accent},
                                       {"@selection", selection},
                                       {"@bad", bad}}) {
        sheet.replace(name, colour.name());
    }
    QApplication::setPalette(paletteOf(*this));
    qApp->setStyleSheet(sheet);
}

QString shown(std::string_view text) { return QString::fromStdString(printable(text)); }

QString escaped(std::string_view text) { return shown(text).toHtmlEscaped(); }

QString tooltipOf(std::string_view text) {
    return text.empty() ? QString() : "<p>" + escaped(text) + "</p>";
}

} // namespace opscope
