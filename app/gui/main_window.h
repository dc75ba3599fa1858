#pragma once

#include "app/gui/state/workspace.h"
#include "app/report/output.h"

#include <QMainWindow>

class QLabel;
class QLineEdit;
class QMimeData;
class QStackedWidget;
class QTabBar;

namespace opscope {

class Page;
class SubjectPicker;

/// The frame around the pages: what is shown, the filter, menus, and notices.
class MainWindow : public QMainWindow {
public:
    /// Starts empty, with `database` as the place for imports.
    explicit MainWindow(const std::filesystem::path& database);

    Workspace& workspace() { return m_workspace; }
    /// Without a format, it is a PDF. A notice tells how it went.
    void exportReport(const QString& file, std::optional<Format> format);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    // main_window.cpp
    QWidget* makeHeader();
    QWidget* makeNotice();
    QWidget* makeStart();
    void refresh();
    void applyFilter();
    void notify(const Workspace::Notice& notice);
    void take(const QMimeData* given);
    /// Null while there is nothing to show.
    Page* currentPage() const;

    // menus.cpp
    void addFileMenu();
    void addViewMenu();
    void addExportMenu();
    void applyTheme();

    Workspace m_workspace;
    Job m_exporting;
    bool m_systemIsDark;
    std::vector<QAction*> m_startActions; ///< Also buttons on the start page.
    std::vector<QAction*> m_exportActions;
    std::vector<Page*> m_pages;
    QWidget* m_header = nullptr;
    SubjectPicker* m_picker = nullptr;
    QLineEdit* m_filter = nullptr;
    QTabBar* m_tabs = nullptr;
    QStackedWidget* m_stack = nullptr;
    QWidget* m_notice = nullptr;
    QLabel* m_noticeText = nullptr;
    QLabel* m_status = nullptr;
    QLabel* m_count = nullptr;
    QWidget* m_progress = nullptr;
};

} // namespace opscope
