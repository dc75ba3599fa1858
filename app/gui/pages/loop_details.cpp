#include "app/gui/pages/loop_details.h"

#include "app/gui/pages/page.h"
#include "app/report/profile_tables.h"

#include <QFontDatabase>
#include <QScrollArea>

namespace opscope {
namespace {

enum Tab { threadsTab, codeTab, codeBeforeTab };

void showLines(TableView& view, std::span<const CodeLine> lines,
               const std::shared_ptr<const void>& owner, const QString& ifEmpty) {
    const TableSource source = codeTable(lines);
    view.setContent({source, owner, allRows(source)}, ifEmpty);
    view.mark(std::ranges::max_element(lines, {}, &CodeLine::samples) - lines.begin());
}

} // namespace

QWidget* LoopDetails::Code::layOut() const {
    for (TableView* view : {source, instructions}) {
        view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        view->setSortingEnabled(false);
    }
    source->setAccessibleName("Source");
    instructions->setAccessibleName("Disassembly");
    return split(Qt::Horizontal, {{source, 1}, {instructions, 1}});
}

void LoopDetails::Code::show(const Loop* loop, const std::shared_ptr<const void>& owner) const {
    const bool hasCode = loop != nullptr && !loop->instructions.empty();
    showLines(*source, hasCode ? loop->sourceLines : std::span<const CodeLine>(), owner,
              hasCode ? "The build has no debug information. Compile it with -g to see its source."
                      : "");
    showLines(*instructions, hasCode ? loop->instructions : std::span<const CodeLine>(), owner,
              "Code is kept for the loops and functions that take 0.5% of the time or more.");
}

LoopDetails::LoopDetails(std::function<void(size_t id)> picked) {
    m_threads->picked = std::move(picked);
    auto* scroller = new QScrollArea;
    scroller->setWidget(m_threads);
    scroller->setWidgetResizable(true);
    addTab(scroller, "Threads");
    addTab(m_code.layOut(), "Source and disassembly");
    addTab(m_codeBefore.layOut(), "The same, before the change");
}

void LoopDetails::setThreads(std::vector<HeatMap::Row> rows) {
    setTabVisible(threadsTab, !rows.empty());
    m_threads->setRows(std::move(rows));
}

void LoopDetails::setLoop(std::optional<size_t> id, const Loop* loop, const Loop* before,
                          const std::shared_ptr<const void>& owner) {
    m_threads->mark(id);
    m_code.show(loop, owner);
    m_codeBefore.show(before, owner);
    setTabVisible(codeBeforeTab, before != nullptr);
}

} // namespace opscope
