#pragma once

#include "app/gui/widgets/heat_map.h"
#include "app/gui/widgets/table_view.h"

#include <QTabWidget>

namespace opscope {

/// The lower part of the Loops page: the time by thread, and the selected loop's code.
class LoopDetails : public QTabWidget {
public:
    explicit LoopDetails(std::function<void(size_t id)> picked);

    /// With no rows, it has no such tab.
    void setThreads(std::vector<HeatMap::Row> rows);
    /// `owner` keeps the loops alive. Either may be null, and `before` is outside a comparison.
    void setLoop(std::optional<size_t> id, const Loop* loop, const Loop* before,
                 const std::shared_ptr<const void>& owner);

private:
    struct Code {
        TableView* source = new TableView;
        TableView* instructions = new TableView;

        QWidget* layOut() const;
        void show(const Loop* loop, const std::shared_ptr<const void>& owner) const;
    };

    HeatMap* m_threads = new HeatMap;
    Code m_code;
    Code m_codeBefore;
};

} // namespace opscope
