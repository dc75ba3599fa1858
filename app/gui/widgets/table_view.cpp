#include "app/gui/widgets/table_view.h"

#include "app/gui/widgets/cell_delegate.h"
#include "app/gui/widgets/theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QScopedValueRollback>
#include <sstream>

namespace opscope {
namespace {

constexpr int rowsMeasured = 60;
constexpr int widestText = 260;
constexpr int narrowestCode = 240;

} // namespace

TableView::TableView() {
    setModel(m_model);
    setItemDelegate(new CellDelegate(m_model));
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setHorizontalScrollMode(ScrollPerPixel);
    setShowGrid(false);
    setTabKeyNavigation(false);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);

    QHeaderView* header = horizontalHeader();
    header->setHighlightSections(false);
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorClearable(true);
    setSortingEnabled(true);

    setContextMenuPolicy(Qt::CustomContextMenu);
    header->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(header, &QWidget::customContextMenuRequested, this, [this] {
        QMenu menu(this);
        fillColumnMenu(menu);
        menu.exec(QCursor::pos());
    });
    connect(this, &QWidget::customContextMenuRequested, this, [this](QPoint at) {
        QMenu menu(this);
        const QString text = indexAt(at).data().toString();
        menu.addAction("Copy cell", [&] { QGuiApplication::clipboard()->setText(text); });
        menu.addAction("Copy table as Markdown", [&] { copy(Format::Markdown); });
        menu.addAction("Copy table as CSV", [&] { copy(Format::Csv); });
        fillColumnMenu(*menu.addMenu("Columns"));
        menu.exec(viewport()->mapToGlobal(at));
    });
    // A resize can arrive during the reset, when these are of other columns.
    connect(m_model, &QAbstractItemModel::modelAboutToBeReset, this,
            [this] { m_naturalWidths.clear(); });
    connect(m_model, &QAbstractItemModel::modelReset, this, [this] {
        chooseColumns();
        scrollToTop();
        showMark();
    });
}

void TableView::setContent(TableContent content, const QString& ifEmpty) {
    const auto& before = m_model->content()->source.columns;
    if (!std::ranges::equal(before, content.source.columns, {}, &Column::title, &Column::title)) {
        sortByColumn(-1, Qt::AscendingOrder);
    }
    m_ifEmpty = ifEmpty;
    m_model->setContent(std::move(content));
}

void TableView::mark(std::optional<size_t> row) {
    m_marked = row;
    showMark();
}

void TableView::showMark() {
    const auto& rows = m_model->rows();
    const auto wanted = [&](size_t row) { return row == m_marked; };
    if (currentIndex().isValid() && wanted(rows[currentIndex().row()])) {
        return;
    }
    const QScopedValueRollback marking(m_marking, true);
    const auto found = std::ranges::find_if(rows, wanted);
    if (found == rows.end()) {
        selectionModel()->clear();
        return;
    }
    // After a sort, the user wants to see the top rather than the marked row.
    setAutoScroll(horizontalHeader()->sortIndicatorSection() < 0);
    setCurrentIndex(m_model->index(static_cast<int>(found - rows.begin()), 0));
    setAutoScroll(true);
}

void TableView::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTableView::currentChanged(current, previous);
    if (!m_marking && current.isValid() && current.row() != previous.row()) {
        m_marked = m_model->rows()[current.row()];
        if (picked) {
            picked(*m_model->content(), *m_marked);
        }
    }
}

void TableView::chooseColumns() {
    const auto& columns = m_model->content()->source.columns;
    QStyleOptionViewItem option;
    initViewItemOption(&option);
    m_naturalWidths.clear();
    for (int column = 0; const Column& description : columns) {
        const auto chosen = m_chosenColumns.find(description.title);
        const bool wanted = chosen != m_chosenColumns.end() ? chosen->second : !description.detail;
        const bool visible = wanted && m_model->factsOf(column).used;
        setColumnHidden(column, !visible);
        // The header has room for its sort arrow.
        int width = fontMetrics().horizontalAdvance(
                        m_model->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString()) +
                    28;
        const int rows = visible ? m_model->rowCount() : 0;
        for (int row = 0; row < rows; row += 1 + rows / rowsMeasured) {
            const QModelIndex index = m_model->index(row, column);
            width = std::max(width, itemDelegate()->sizeHint(option, index).width());
        }
        const bool code = description.kind == Column::Kind::Code;
        m_naturalWidths.push_back(!visible ? 0 : code ? width : std::min(width, widestText));
        ++column;
    }
    fitColumns();
}

/// Names give way first when room is short. Room to spare goes to bars, names and cut text.
void TableView::fitColumns() {
    const TableContent& content = *m_model->content();
    std::vector<int> widths = m_naturalWidths;
    int spare = viewport()->width() - std::accumulate(widths.begin(), widths.end(), 0);
    for (size_t column = widths.size(); column-- > 0 && spare < 0;) {
        if (content.source.columns[column].kind == Column::Kind::Code) {
            const int given = std::clamp(widths[column] - narrowestCode, 0, -spare);
            widths[column] -= given;
            spare += given;
        }
    }
    std::vector<size_t> growing;
    for (size_t column = 0; column < widths.size(); ++column) {
        const Column& description = content.source.columns[column];
        if (widths[column] > 0 &&
            (description.bar || content.drawsChange(column) ||
             description.kind == Column::Kind::Code || widths[column] == widestText)) {
            growing.push_back(column);
        }
    }
    if (const auto first = std::ranges::find_if(widths, [](int width) { return width > 0; });
        growing.empty() && first != widths.end()) {
        growing.push_back(first - widths.begin());
    }
    for (int left = static_cast<int>(growing.size()); spare > 0 && left > 0; --left) {
        widths[growing[left - 1]] += spare / left;
        spare -= spare / left;
    }
    for (int column = 0; const int width : widths) {
        if (width > 0) {
            setColumnWidth(column, width);
        }
        ++column;
    }
}

void TableView::fillColumnMenu(QMenu& menu) {
    menu.setToolTipsVisible(true);
    for (int column = 0; const Column& description : m_model->content()->source.columns) {
        QAction* action = menu.addAction(shown(description.title).replace("&", "&&"));
        action->setToolTip(tooltipOf(description.help));
        action->setCheckable(true);
        action->setChecked(!isColumnHidden(column));
        action->setEnabled(m_model->factsOf(column++).used);
        connect(action, &QAction::toggled, this, [this, title = description.title](bool on) {
            m_chosenColumns[title] = on;
            chooseColumns();
        });
    }
}

void TableView::copy(Format format) {
    const auto content = m_model->content();
    TableSource visible{.rows = content->source.rows};
    std::vector<int> columns;
    for (int column = 0; column < m_model->columnCount(); ++column) {
        if (!isColumnHidden(column)) {
            columns.push_back(column);
            visible.columns.push_back(content->source.columns[column]);
            visible.columns.back().detail = false;
        }
    }
    visible.cell = [content, columns](size_t row, size_t column) {
        return content->source.cell(row, columns[column]);
    };
    m_copying.start([visible, format, rows = m_model->rows()] {
        std::ostringstream text;
        writeDocument({.stream = text, .format = format, .all = true},
                      {.sections = {{.blocks = {tableOf(visible, rows)}}}});
        return [copied = QString::fromStdString(text.str())] {
            QGuiApplication::clipboard()->setText(copied);
        };
    });
}

void TableView::mousePressEvent(QMouseEvent* event) {
    QTableView::mousePressEvent(event);
    const QModelIndex index = indexAt(event->pos());
    const auto* place = index.column() == 0 ? m_model->placeOf(index.row()) : nullptr;
    if (place != nullptr && place->hasChildren &&
        event->pos().x() - visualRect(index).left() <
            CellDelegate::padding + (place->depth + 1) * CellDelegate::indent) {
        m_model->setFolded(index.row(), !place->isFolded);
    }
}

void TableView::keyPressEvent(QKeyEvent* event) {
    const auto* place = currentIndex().isValid() ? m_model->placeOf(currentIndex().row()) : nullptr;
    if (place != nullptr && place->hasChildren &&
        event->key() == (place->isFolded ? Qt::Key_Right : Qt::Key_Left)) {
        m_model->setFolded(currentIndex().row(), !place->isFolded);
    } else {
        QTableView::keyPressEvent(event);
    }
}

void TableView::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    fitColumns();
}

void TableView::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    if (m_model->rowCount() == 0) {
        QPainter painter(viewport());
        painter.setPen(Theme::current().muted);
        painter.drawText(viewport()->rect().adjusted(24, 0, -24, 0),
                         Qt::AlignCenter | Qt::TextWordWrap, m_ifEmpty);
    }
}

} // namespace opscope
