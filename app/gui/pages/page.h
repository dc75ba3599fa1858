#pragma once

#include "app/gui/state/workspace.h"

#include <QWidget>

class QLabel;
class QStackedLayout;

namespace opscope {

/// One view of the workspace. Only the page in sight is kept up to date.
/// To add one, define a factory in a file of its own and list it in pages.h.
class Page : public QWidget {
public:
    Page(Workspace& workspace, QString title);

    const QString& title() const { return m_title; }
    /// Catches up with the workspace and the theme.
    void refresh();

protected:
    /// The subject or the filter changed. Anything that grows with the data goes through prepare().
    virtual void showScope(const ScopePtr& scope) = 0;
    /// Also called after each delivery from prepare().
    virtual void showSelection() = 0;

    void prepare(Job::Work work);
    /// Takes the place of the content until showContent().
    void showEmpty(const QString& headline, const QString& adviceHtml);
    void showContent();
    /// Call once, with the page's widgets and the one of them that takes the keyboard.
    void setContent(QWidget* content, QWidget* main);

    Workspace& workspace() const { return m_workspace; }

private:
    Workspace& m_workspace;
    QString m_title;
    QStackedLayout* m_stack;
    QLabel* m_empty;
    std::weak_ptr<const Scope> m_shownScope;
    Selection m_shownSelection;
    const struct Theme* m_shownTheme = nullptr;
    Job m_preparing;
};

// Layout, for pages.

struct Pane {
    QWidget* widget;
    int weight;
};

/// Panes that the user can resize.
QWidget* split(Qt::Orientation orientation, std::initializer_list<Pane> panes);
/// Panes of weight 0 keep their own size. A null widget is blank space.
QWidget* line(Qt::Orientation orientation, std::initializer_list<Pane> panes);
/// Plain text in the muted colour.
QLabel* caption(const QString& text);

} // namespace opscope
