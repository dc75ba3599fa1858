#pragma once

// Works the window as a user would, without a display.

#include "app/gui/main_window.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/table_view.h"
#include "db/store/records.h"

#include <QAction>
#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>

namespace opscope::test {

/// An application on the offscreen platform that keeps its settings in `folder`.
class Offscreen {
public:
    explicit Offscreen(const std::filesystem::path& folder) {
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder.c_str());
        QApplication::setOrganizationName("opscope");
    }

private:
    std::array<std::string, 3> m_words{"test", "-platform", "offscreen"};
    std::array<char*, 4> m_argv{m_words[0].data(), m_words[1].data(), m_words[2].data(), nullptr};
    int m_argc = 3;
    QApplication m_application{m_argc, m_argv.data()};
};

/// Returns when all background work has been delivered and drawn.
inline void settle() {
    while (Job::anyPending()) {
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    QApplication::processEvents();
}

/// In sight, from the top left.
template <typename Widget>
std::vector<Widget*> allVisible(const QWidget& window) {
    std::vector<Widget*> found;
    for (QWidget* child : window.findChildren<QWidget*>()) {
        if (auto* widget = dynamic_cast<Widget*>(child); widget != nullptr && child->isVisible()) {
            found.push_back(widget);
        }
    }
    std::ranges::sort(found, {}, [&](const Widget* widget) {
        const QPoint at = widget->mapTo(&window, QPoint());
        return std::pair(at.y(), at.x());
    });
    return found;
}

/// Picks a menu item by its text.
inline void trigger(const QWidget& window, const QString& text) {
    for (QAction* action : window.findChildren<QAction*>()) {
        if (action->text().remove('&') == text && action->isEnabled()) {
            action->trigger();
            settle();
            return;
        }
    }
    throw std::invalid_argument("no such menu item: " + text.toStdString());
}

inline void filterBy(const QWidget& window, const QString& text) {
    auto* field = window.findChild<QLineEdit*>("filter");
    field->setText(text);
    field->returnPressed();
    settle();
}

inline int columnOf(const TableView& table, const QString& title) {
    for (int column = 0; column < table.model()->columnCount(); ++column) {
        if (table.model()->headerData(column, Qt::Horizontal) == title) {
            return column;
        }
    }
    throw std::invalid_argument("no such column: " + title.toStdString());
}

/// A timed matmul whose samples lie within 1% of `timeUs`.
inline Result matmul(const std::string& type, int n, int threads, double timeUs, int rounds = 6) {
    Result result{
        .key = {"MUL_MAT(type_a=" + type + ",type_b=f32,m=64,n=" + std::to_string(n) + ",k=256)",
                "cpu", threads},
        .timeUs = timeUs,
        .flop = 2.0 * 64 * n * 256};
    for (int round = 0; round < rounds; ++round) {
        const double time = timeUs * (1 + (round % 3 - 1) * 0.002);
        result.rounds.push_back({round, {time * 0.999, time * 1.001}});
    }
    return result;
}

} // namespace opscope::test
