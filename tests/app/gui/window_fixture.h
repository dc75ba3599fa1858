#pragma once

#include "app/gui/widgets/chooser.h"
#include "app/gui/widgets/text_view.h"
#include "driver.h"
#include "tests/support/paths.h"

#include <QClipboard>
#include <QDropEvent>
#include <QMimeData>
#include <gtest/gtest.h>

namespace opscope::test {

using Texts = std::vector<std::string>;

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

inline Texts cellsOf(const QAbstractItemModel& model, int column) {
    Texts texts;
    for (int row = 0; row < model.rowCount(); ++row) {
        texts.push_back(model.index(row, column).data().toString().toStdString());
    }
    return texts;
}

inline Texts cellsOf(const TableView& table, const QString& title) {
    return cellsOf(*table.model(), columnOf(table, title));
}

class Gui : public testing::Test {
protected:
    TempDir folder;
    std::filesystem::path database = folder / "results.db";
    Offscreen offscreen{folder.path()};
};

class Window : public Gui {
protected:
    Window() {
        window.resize(1366, 700);
        window.show();
    }

    void open() {
        window.workspace().open(database);
        settle();
    }

    void drop(const std::vector<std::filesystem::path>& files) {
        QList<QUrl> urls;
        for (const auto& file : files) {
            urls << QUrl::fromLocalFile(file.c_str());
        }
        QMimeData dragged;
        dragged.setUrls(urls);
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QDropEvent release({9, 9}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QApplication::sendEvent(&window, &enter);
        QApplication::sendEvent(&window, &release);
        settle();
    }

    void paste(const std::string& copied) {
        QApplication::clipboard()->setText(QString::fromStdString(copied));
        trigger(window, "Paste results");
    }

    void choose(const QString& help, const QString& itemStart) {
        for (Chooser* chooser : allVisible<Chooser>(window)) {
            const int item = chooser->findText(itemStart, Qt::MatchStartsWith);
            if (chooser->toolTip().contains(help) && item >= 0) {
                chooser->setCurrentIndex(item);
                chooser->activated(item);
                settle();
                return;
            }
        }
        FAIL() << "cannot choose " << itemStart.toStdString();
    }

    void pickRow(int row) {
        table().setCurrentIndex(table().model()->index(row, 0));
        settle();
    }

    /// Of the labels and the text panes.
    std::string text() const {
        QString all;
        for (const QLabel* label : allVisible<QLabel>(window)) {
            all += label->text() + "\n";
        }
        for (const TextView* view : allVisible<TextView>(window)) {
            all += view->toPlainText() + "\n";
        }
        return all.toStdString();
    }

    TableView& table(size_t n = 0) const { return *allVisible<TableView>(window).at(n); }
    ChartView& chart(size_t n) const { return *allVisible<ChartView>(window).at(n); }

    MainWindow window{database};
};

} // namespace opscope::test
