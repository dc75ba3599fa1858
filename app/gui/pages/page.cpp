#include "app/gui/pages/page.h"

#include "app/gui/widgets/theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QSplitter>
#include <QStackedLayout>

namespace opscope {
namespace {

constexpr int gap = 8;

} // namespace

Page::Page(Workspace& workspace, QString title)
    : m_workspace(workspace), m_title(std::move(title)), m_stack(new QStackedLayout(this)),
      m_empty(new QLabel), m_preparing([this](const std::string& message) {
          showEmpty("This page cannot be shown", escaped(message));
      }) {
    m_empty->setObjectName("empty");
    m_empty->setAlignment(Qt::AlignCenter);
    m_empty->setWordWrap(true);
    m_empty->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_stack->addWidget(m_empty);
}

void Page::refresh() {
    if (m_shownScope.lock() != m_workspace.scope() || m_shownTheme != &Theme::current()) {
        m_shownScope = m_workspace.scope();
        m_shownTheme = &Theme::current();
        m_preparing.cancel();
        showScope(m_workspace.scope());
    } else if (m_shownSelection != m_workspace.selection() && !m_preparing.running() &&
               m_stack->currentWidget() != m_empty) {
        m_shownSelection = m_workspace.selection();
        showSelection();
    }
}

void Page::prepare(Job::Work work) {
    m_preparing.start([this, work = std::move(work)] {
        return [this, delivery = work()] {
            delivery();
            m_shownSelection = m_workspace.selection();
            if (m_stack->currentWidget() != m_empty) {
                showSelection();
            }
        };
    });
}

void Page::showEmpty(const QString& headline, const QString& adviceHtml) {
    m_empty->setText("<h2>" + headline + "</h2><p style='line-height: 150%'>" + adviceHtml +
                     "</p>");
    m_stack->setCurrentWidget(m_empty);
}

void Page::showContent() {
    // Arrow keys should move through the rows, unless the user is typing.
    const QWidget* focus = window()->focusWidget();
    const bool typing = focus != nullptr && focus->inherits("QLineEdit");
    const bool appears = m_stack->currentWidget() == m_empty && isVisible();
    m_stack->setCurrentIndex(1);
    if (appears && !typing) {
        setFocus();
    }
}

void Page::setContent(QWidget* content, QWidget* main) {
    m_stack->addWidget(content);
    setFocusProxy(main);
}

QWidget* split(Qt::Orientation orientation, std::initializer_list<Pane> panes) {
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(gap);
    splitter->setChildrenCollapsible(false);
    QList<int> sizes;
    for (const Pane& pane : panes) {
        splitter->addWidget(pane.widget);
        // Sizes beyond any screen are scaled down in proportion.
        sizes << pane.weight * 1000;
    }
    splitter->setSizes(sizes);
    return splitter;
}

QWidget* line(Qt::Orientation orientation, std::initializer_list<Pane> panes) {
    auto* widget = new QWidget;
    auto* layout = new QBoxLayout(
        orientation == Qt::Horizontal ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom, widget);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(gap - 2);
    for (const Pane& pane : panes) {
        if (pane.widget != nullptr) {
            layout->addWidget(pane.widget, pane.weight);
        } else {
            layout->addStretch(pane.weight);
        }
    }
    return widget;
}

QLabel* caption(const QString& text) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    label->setObjectName("muted");
    return label;
}

} // namespace opscope
