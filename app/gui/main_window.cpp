#include "app/gui/main_window.h"

#include "app/gui/pages/pages.h"
#include "app/gui/subject_picker.h"
#include "app/gui/widgets/theme.h"
#include "app/report/text.h"
#include "kernels/cases/error.h"

#include <QAction>
#include <QDragEnterEvent>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QLocale>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QStyle>
#include <QTabBar>
#include <QTimer>
#include <QUrl>

namespace opscope {
namespace {

constexpr int typingPauseMs = 120;

constexpr auto filterHelp = R"(<p>Applies to every page. All terms must hold.</p>
<table cellspacing=3>
<tr><td><code>q4_K</code><td>the case, or a loop's function, contains this
<tr><td><code>op:MUL_MAT,ADD</code><td>also backend, threads, type, or any parameter
<tr><td><code>n&gt;8</code><td>also &lt;, &lt;= and &gt;=
<tr><td><code>slower</code><td>a verdict or a status
<tr><td><code>-same</code><td>the opposite of a term
</table>)";

constexpr auto startText = R"(<h1>opscope</h1>
<p style='line-height: 150%'>Drop result files here, or paste a log from
<code>test-backend-ops</code> or <code>llama-bench</code>.<br>
Two files, or one paste with both sides, open as a comparison.</p>)";

/// Sets a property that the style sheet looks at.
void setStyleFlag(QWidget* widget, const char* name, bool on) {
    widget->setProperty(name, on);
    widget->style()->unpolish(widget);
    widget->style()->polish(widget);
}

QString countOf(const Scope& scope) {
    const Subject& subject = *scope.subject;
    if (subject.rowCount() == 0) {
        return {};
    }
    const QString all =
        shown(countText(subject.rowCount(), subject.comparison ? "case" : "result"));
    return scope.filter.empty()
               ? all
               : QLocale(QLocale::English).toString(qulonglong{scope.rows.size()}) + " of " + all;
}

} // namespace

MainWindow::MainWindow(const std::filesystem::path& database)
    : m_workspace(database), m_exporting([this](const std::string& message) {
          notify({Workspace::Notice::Kind::Error, {message}});
      }),
      m_systemIsDark(palette().window().color().lightness() < 128) {
    applyTheme();
    m_stack = new QStackedWidget;
    m_tabs = new QTabBar;
    m_tabs->setExpanding(false);
    m_tabs->setFocusPolicy(Qt::NoFocus);
    for (const auto makePage : pageFactories) {
        m_pages.push_back(makePage(m_workspace));
        m_stack->addWidget(m_pages.back());
        m_tabs->addTab(m_pages.back()->title());
    }
    m_header = makeHeader();
    addFileMenu();
    addViewMenu();
    addExportMenu();
    m_stack->addWidget(makeStart());
    setCentralWidget(line(Qt::Vertical, {{m_header, 0}, {makeNotice(), 0}, {m_stack, 1}}));
    centralWidget()->setContentsMargins(10, 6, 10, 0);

    auto* bar = new QProgressBar;
    bar->setRange(0, 0);
    bar->setFixedSize(120, 10);
    auto* cancel = new QPushButton("Cancel");
    cancel->setFlat(true);
    cancel->setShortcut(Qt::Key_Escape);
    cancel->setFixedHeight(fontMetrics().height() + 2);
    connect(cancel, &QPushButton::clicked, this, [this] { m_workspace.cancel(); });
    m_progress = line(Qt::Horizontal, {{caption("Reading…"), 0}, {bar, 0}, {cancel, 0}});
    m_status = caption({});
    m_status->setIndent(8);
    statusBar()->addWidget(m_status, 1);
    statusBar()->addPermanentWidget(m_progress);
    statusBar()->setSizeGripEnabled(false);

    connect(m_tabs, &QTabBar::currentChanged, this, [this] {
        refresh();
        m_stack->currentWidget()->setFocus();
    });
    m_workspace.changed = [this] { refresh(); };
    m_workspace.noticed = [this](const Workspace::Notice& notice) {
        // A profile has only loops, and the first page would greet it with nothing.
        const auto& run = m_workspace.subject().run;
        if (notice.kind != Workspace::Notice::Kind::Error && m_tabs->currentIndex() == 0 && run &&
            run->results.empty() && !run->loops.empty()) {
            m_workspace.pageWanted("Loops");
        }
        notify(notice);
    };
    m_workspace.pageWanted = [this](std::string_view title) {
        m_tabs->setCurrentIndex(static_cast<int>(
            std::ranges::find(m_pages, shown(title), &Page::title) - m_pages.begin()));
    };
    setAcceptDrops(true);
    resize(1340, 720);
    restoreGeometry(QSettings().value("geometry").toByteArray());
    refresh();
}

QWidget* MainWindow::makeHeader() {
    m_picker = new SubjectPicker(m_workspace);
    m_count = caption({});
    m_filter = new QLineEdit;
    m_filter->setObjectName("filter");
    m_filter->setAccessibleName("Filter");
    m_filter->setPlaceholderText("Filter, such as  op:MUL_MAT n>8 slower");
    m_filter->setToolTip(filterHelp);
    m_filter->setClearButtonEnabled(true);
    m_filter->setAcceptDrops(false);
    auto* pause = new QTimer(this);
    pause->setSingleShot(true);
    pause->setInterval(typingPauseMs);
    connect(m_filter, &QLineEdit::textChanged, pause, qOverload<>(&QTimer::start));
    connect(pause, &QTimer::timeout, this, [this] { applyFilter(); });
    connect(m_filter, &QLineEdit::returnPressed, this, [this, pause] {
        pause->stop();
        applyFilter();
    });
    QWidget* choices = line(Qt::Horizontal, {{m_picker, 7}, {m_filter, 3}});
    QWidget* tabs = line(Qt::Horizontal, {{m_tabs, 0}, {nullptr, 1}, {m_count, 0}});
    QWidget* header = line(Qt::Vertical, {{choices, 0}, {tabs, 0}});
    header->layout()->setSpacing(2);
    return header;
}

QWidget* MainWindow::makeNotice() {
    m_noticeText = new QLabel;
    m_noticeText->setObjectName("noticeText");
    m_noticeText->setTextFormat(Qt::PlainText);
    m_noticeText->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_noticeText->setWordWrap(true);
    auto* dismiss = new QPushButton("Dismiss");
    dismiss->setFlat(true);
    m_notice = new QFrame;
    m_notice->setObjectName("notice");
    auto* layout = new QHBoxLayout(m_notice);
    layout->setContentsMargins(10, 2, 2, 2);
    layout->addWidget(m_noticeText, 1);
    layout->addWidget(dismiss);
    connect(dismiss, &QPushButton::clicked, m_notice, &QWidget::hide);
    m_notice->hide();
    return m_notice;
}

QWidget* MainWindow::makeStart() {
    auto* text = new QLabel(startText);
    auto* measuring =
        caption("\nTo measure two builds, run  opscope compare OLD NEW  and reload (F5).");
    text->setAlignment(Qt::AlignCenter);
    measuring->setAlignment(Qt::AlignCenter);
    QWidget* buttons = line(Qt::Horizontal, {});
    for (QAction* action : m_startActions) {
        auto* button = new QPushButton(action->text().remove('&'));
        button->setMinimumSize(150, 34);
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        buttons->layout()->addWidget(button);
    }
    buttons->setContentsMargins(0, 12, 0, 0);
    QWidget* centred = line(Qt::Horizontal, {{nullptr, 1}, {buttons, 0}, {nullptr, 1}});
    return line(Qt::Vertical,
                {{nullptr, 2}, {text, 0}, {centred, 0}, {measuring, 0}, {nullptr, 3}});
}

Page* MainWindow::currentPage() const {
    return m_workspace.subject().sides().empty() ? nullptr : m_pages[m_tabs->currentIndex()];
}

void MainWindow::refresh() {
    const std::filesystem::path& database = m_workspace.subject().database;
    Page* page = currentPage();
    setWindowTitle(page != nullptr ? shown(database.filename().string()) + " – opscope"
                                   : "opscope");
    m_status->setText((page != nullptr ? "" : "Imports go to ") + shown(database.string()));
    m_count->setText(countOf(*m_workspace.scope()));
    m_progress->setVisible(m_workspace.loading());
    m_header->setVisible(page != nullptr);
    m_picker->refresh();
    for (QAction* action : m_exportActions) {
        action->setEnabled(page != nullptr);
    }
    m_stack->setCurrentIndex(page != nullptr ? m_tabs->currentIndex() : m_stack->count() - 1);
    m_stack->currentWidget()->setVisible(page != nullptr || !m_workspace.loading());
    if (page != nullptr) {
        page->refresh();
    }
}

void MainWindow::applyFilter() {
    try {
        m_workspace.setFilter(m_filter->text().toStdString());
        setStyleFlag(m_filter, "invalid", false);
    } catch (const InputError& error) {
        setStyleFlag(m_filter, "invalid", true);
        m_count->setText(shown(error.what()));
    }
}

void MainWindow::notify(const Workspace::Notice& notice) {
    const bool error = notice.kind == Workspace::Notice::Kind::Error;
    QStringList lines;
    for (const std::string& text : notice.lines) {
        lines << (error ? "Error: " : "") + shown(text);
    }
    m_noticeText->setText(lines.join('\n'));
    setStyleFlag(m_notice, "error", error);
    m_notice->setVisible(!lines.empty());
}

void MainWindow::take(const QMimeData* given) {
    std::vector<std::filesystem::path> files;
    for (const QUrl& url : given != nullptr ? given->urls() : QList<QUrl>()) {
        if (url.isLocalFile()) {
            files.emplace_back(url.toLocalFile().toStdString());
        }
    }
    if (!files.empty()) {
        m_workspace.openOrImport(std::move(files));
    } else if (given != nullptr && !given->text().isEmpty()) {
        m_workspace.paste(given->text().toStdString());
    } else {
        notify({Workspace::Notice::Kind::Error,
                {"there is nothing to paste: copy a log, a table or result files first"}});
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    // A proposed move would have the source delete what was dropped.
    if (event->source() == nullptr &&
        (event->mimeData()->hasUrls() || event->mimeData()->hasText())) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    take(event->mimeData());
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    QSettings().setValue("geometry", saveGeometry());
    QMainWindow::closeEvent(event);
}

} // namespace opscope
