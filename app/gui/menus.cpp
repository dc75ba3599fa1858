#include "app/gui/main_window.h"

#include "app/gui/export/drawing.h"
#include "app/gui/export/report.h"
#include "app/gui/pages/page.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/table_view.h"
#include "kernels/cases/error.h"

#include <QActionGroup>
#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>
#include <QLineEdit>
#include <QMenuBar>
#include <QSettings>
#include <QTabBar>

namespace opscope {
namespace {

constexpr auto databaseFiles = "opscope databases (*.db);;All files (*)";

struct ReportKind {
    const char* name;
    const char* suffix;
    std::optional<Format> format;
};

constexpr std::array reportKinds{
    ReportKind{"PDF", "pdf", {}},
    ReportKind{"HTML", "html", Format::Html},
    ReportKind{"Markdown", "md", Format::Markdown},
    ReportKind{"CSV", "csv", Format::Csv},
    ReportKind{"JSON", "json", Format::Json},
    ReportKind{"JUnit XML", "xml", Format::Junit},
};

/// The page's widgets of one kind that are in sight.
template <typename Widget>
std::vector<Widget*> visibleIn(const QWidget* page) {
    std::vector<Widget*> found;
    for (QWidget* child : page->findChildren<QWidget*>()) {
        if (auto* widget = dynamic_cast<Widget*>(child); widget != nullptr && child->isVisible()) {
            found.push_back(widget);
        }
    }
    return found;
}

/// The one with the focus, or else the largest. Null if the page shows none.
TableView* mainTable(const QWidget* page) {
    const auto tables = visibleIn<TableView>(page);
    const auto chosen = std::ranges::max_element(tables, {}, [](const TableView* table) {
        return std::pair(table->hasFocus(), table->width() * table->height());
    });
    return chosen != tables.end() ? *chosen : nullptr;
}

} // namespace

void MainWindow::addFileMenu() {
    QMenu* menu = menuBar()->addMenu("&File");
    m_startActions.push_back(menu->addAction("&Open database…", QKeySequence::Open, [this] {
        const QString file = QFileDialog::getOpenFileName(this, "Open database", {}, databaseFiles);
        if (!file.isEmpty()) {
            m_workspace.open(file.toStdString());
        }
    }));
    menu->addAction("&New database…", QKeySequence::New, [this] {
        const std::filesystem::path file =
            QFileDialog::getSaveFileName(this, "New database", "opscope.db", databaseFiles, nullptr,
                                         QFileDialog::DontConfirmOverwrite)
                .toStdString();
        if (std::error_code unknown; std::filesystem::exists(file, unknown)) {
            m_workspace.open(file);
        } else if (!file.empty()) {
            m_workspace.startEmpty(file);
        }
    });
    menu->addAction("&Reload", Qt::Key_F5,
                    [this] { m_workspace.choose(m_workspace.subject().choice); });
    menu->addSeparator();
    m_startActions.push_back(menu->addAction("&Import results…", Qt::CTRL | Qt::Key_I, [this] {
        std::vector<std::filesystem::path> files;
        for (const QString& file : QFileDialog::getOpenFileNames(this, "Import results")) {
            files.emplace_back(file.toStdString());
        }
        if (!files.empty()) {
            m_workspace.openOrImport(std::move(files));
        }
    }));
    m_startActions.push_back(menu->addAction("&Paste results", QKeySequence::Paste, [this] {
        take(QGuiApplication::clipboard()->mimeData());
    }));
    menu->addSeparator();
    menu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });
}

void MainWindow::addViewMenu() {
    QMenu* menu = menuBar()->addMenu("&View");
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        menu->addAction(m_tabs->tabText(tab), QKeySequence(QString("Ctrl+%1").arg((tab + 1) % 10)),
                        [this, tab] { m_tabs->setCurrentIndex(tab); });
    }
    menu->addSeparator();
    menu->addAction("&Filter", QKeySequence::Find, [this] {
        m_filter->setFocus();
        m_filter->selectAll();
    });
    QMenu* themes = menu->addMenu("&Theme");
    auto* oneTheme = new QActionGroup(themes);
    for (const QString name : {"System", "Light", "Dark"}) {
        QAction* action = themes->addAction(name, [this, name] {
            QSettings().setValue("theme", name);
            applyTheme();
            refresh();
        });
        action->setActionGroup(oneTheme);
        action->setCheckable(true);
        action->setChecked(name == QSettings().value("theme", "System"));
    }
}

void MainWindow::applyTheme() {
    const QString name = QSettings().value("theme").toString();
    (name == "Dark" || (name != "Light" && m_systemIsDark) ? Theme::dark() : Theme::light())
        .apply();
}

void MainWindow::addExportMenu() {
    QMenu* menu = menuBar()->addMenu("&Export");
    for (const ReportKind& kind : reportKinds) {
        menu->addAction(QString("Report as %1…").arg(kind.name), [this, kind] {
            QFileDialog dialog(this, "Export report", {},
                               QString("%1 (*.%2)").arg(kind.name, kind.suffix));
            dialog.setAcceptMode(QFileDialog::AcceptSave);
            dialog.setDefaultSuffix(kind.suffix);
            dialog.selectFile(QString("report.") + kind.suffix);
            if (dialog.exec() == QDialog::Accepted) {
                exportReport(dialog.selectedFiles().front(), kind.format);
            }
        });
    }
    menu->addSeparator();
    QMenu* charts = menu->addMenu("&Chart as SVG or PNG");
    connect(charts, &QMenu::aboutToShow, this, [this, charts] {
        charts->clear();
        for (ChartView* view : visibleIn<ChartView>(currentPage())) {
            if (!view->chart().series.empty()) {
                charts->addAction(shown(view->chart().title).replace("&", "&&") + "…",
                                  [view] { view->save(); });
            }
        }
        if (charts->isEmpty()) {
            charts->addAction("This page shows no chart")->setEnabled(false);
        }
    });
    menu->addSeparator();
    menu->addAction("Copy &report as Markdown", Qt::CTRL | Qt::SHIFT | Qt::Key_R, [this] {
        m_exporting.start([subject = m_workspace.scope()->subject] {
            return [text = QString::fromStdString(reportOf(*subject, Format::Markdown))] {
                QGuiApplication::clipboard()->setText(text);
            };
        });
    });
    const auto copyTable = [this](Format format) {
        if (TableView* table = mainTable(currentPage())) {
            table->copy(format);
        }
    };
    menu->addAction("Copy table as &Markdown", Qt::CTRL | Qt::SHIFT | Qt::Key_C,
                    [copyTable] { copyTable(Format::Markdown); });
    menu->addAction("Copy table as C&SV", [copyTable] { copyTable(Format::Csv); });
    for (QAction* action : menu->actions()) {
        m_exportActions.push_back(action);
    }
}

void MainWindow::exportReport(const QString& file, std::optional<Format> format) {
    m_exporting.start(
        [this, file, format, subject = m_workspace.scope()->subject]() -> Job::Delivery {
            const Workspace::Notice done{.lines = {"Wrote " + file.toStdString()}};
            if (format) {
                saveBytes(QByteArray::fromStdString(reportOf(*subject, *format)), file);
                return [this, done] { notify(done); };
            }
            // Charts can be drawn on the GUI thread only.
            return [this, done, file, document = documentOf(*subject)] {
                try {
                    savePdf(document, file);
                    notify(done);
                } catch (const InputError& error) {
                    notify({Workspace::Notice::Kind::Error, {error.what()}});
                }
            };
        });
}

} // namespace opscope
