#pragma once

#include "app/gui/pages/page.h"
#include "app/gui/widgets/chooser.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/profile_tables.h"

#include <QBoxLayout>
#include <QLabel>

namespace opscope {

/// Splits the gap to ideal scaling between two thread counts that the user chooses.
class GapPane : public QWidget {
public:
    GapPane() {
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins(0, 0, 0, 0);
        layout->addWidget(line(Qt::Horizontal, {{caption("The gap to ideal scaling from"), 0},
                                                {m_from, 0},
                                                {caption("to"), 0},
                                                {m_to, 0},
                                                {caption("threads"), 0},
                                                {nullptr, 1}}));
        layout->addWidget(m_text);
    }

    /// It hides unless they tell of waiting at two thread counts or more.
    void setRuns(std::vector<ProfilePoint> runs) {
        m_runs = std::move(runs);
        const bool hasGaps = m_runs.size() > 1 && m_runs.front().split;
        setVisible(hasGaps);
        std::vector<std::string> counts;
        counts.reserve(m_runs.size());
        for (const ProfilePoint& run : m_runs) {
            counts.push_back(std::to_string(run.threads));
        }
        m_from->setItems(counts, 0);
        m_to->setItems(counts, std::ssize(counts) - 1);
        if (hasGaps) {
            showGap();
        }
    }

private:
    void showGap() {
        const auto [from, to] = std::minmax({m_from->currentIndex(), m_to->currentIndex()});
        const auto gap = gapBetween(m_runs[from], m_runs[to]);
        m_text->setSections(
            {{"",
              {gap ? Block(gapTable({&*gap, 1})) : Paragraph{"Choose two different counts."}}}});
    }

    std::vector<ProfilePoint> m_runs;
    Chooser* m_from = new Chooser("The thread count to scale from", [this](int) { showGap(); });
    Chooser* m_to = new Chooser("The thread count to scale to", [this](int) { showGap(); });
    TextView* m_text = new TextView;
};

} // namespace opscope
