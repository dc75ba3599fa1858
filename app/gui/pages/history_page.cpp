// The steps in the whole database, worst first, and each case's times from commit to commit.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/history.h"

#include <QLabel>
#include <QPushButton>

namespace opscope {
namespace {

using HistoryPtr = std::shared_ptr<const History>;

class HistoryPage : public Page {
public:
    explicit HistoryPage(Workspace& shared) : Page(shared, "History") {
        m_steps->picked = [this](const TableContent&, size_t row) { showStep(row); };
        m_timelines->picked = [this](const TableContent&, size_t row) { showTimeline(row); };
        connect(m_open, &QPushButton::clicked, this, [this] { openStep(); });
        connect(m_steps, &QTableView::activated, this, [this] { openStep(); });
        QWidget* title =
            line(Qt::Horizontal, {{caption("Steps, worst first"), 0}, {nullptr, 1}, {m_open, 0}});
        QWidget* steps = line(Qt::Vertical, {{m_headline, 0}, {title, 0}, {m_steps, 1}});
        QWidget* timelines = line(Qt::Vertical, {{caption("Series"), 0}, {m_timelines, 1}});
        QWidget* below = split(Qt::Horizontal, {{timelines, 48}, {m_chart, 52}});
        setContent(split(Qt::Vertical, {{steps, 45}, {below, 55}}), m_steps);
    }

private:
    void showScope(const ScopePtr& scope) override {
        const HistoryPtr known = m_readFor.lock() == scope->subject ? m_whole : nullptr;
        prepare([this, scope, known] {
            const HistoryPtr whole =
                known ? known
                      : std::make_shared<History>(
                            readHistory(Store(scope->subject->database, Store::Access::Read), {}));
            const auto shown = std::make_shared<History>(*whole);
            shown->keep([&](const ResultKey& key) { return scope->filter.matches(Result{key}); });
            return [this, scope, whole, shown, steps = contentOf(stepsTable(*shown)),
                    timelines = contentOf(timelinesTable(*shown))] {
                m_readFor = scope->subject;
                m_whole = whole;
                m_history = shown;
                showHistory(steps, timelines);
            };
        });
    }

    void showHistory(const TableContent& steps, const TableContent& timelines) {
        if (m_whole->timelines.empty()) {
            showEmpty("No case has been measured at two commits on one machine",
                      "Run <code>opscope run BUILD</code> on each commit with one database, or add "
                      "other databases with <code>opscope merge</code>.");
            return;
        }
        m_headline->setSections(
            {{"", {Paragraph{historyHeadline(*m_history)}, Bullets{historyWarnings(*m_history)}}}});
        m_steps->setContent(steps, "No series has a step.");
        m_timelines->setContent(timelines, "Nothing passes the filter.");
        showTimeline(0);
        showStep(0);
        showContent();
    }

    void showStep(size_t row) {
        if (row < m_history->steps.size()) {
            showTimeline(m_history->steps[row].timeline, row);
        }
    }

    /// Marks the given step, or else the timeline's worst.
    void showTimeline(size_t row, std::optional<size_t> step = {}) {
        const auto& steps = m_history->steps;
        m_step = step.value_or(std::ranges::find(steps, row, &Step::timeline) - steps.begin());
        m_steps->mark(m_step < steps.size() ? std::optional(m_step) : std::nullopt);
        m_open->setEnabled(m_step < steps.size());
        const bool exists = row < m_history->timelines.size();
        m_timelines->mark(exists ? std::optional(row) : std::nullopt);
        m_chart->setChart(exists ? timelineChart(*m_history, m_history->timelines[row]) : Chart{},
                          {});
    }

    void openStep() {
        if (m_step >= m_history->steps.size()) {
            return;
        }
        const Step& step = m_history->steps[m_step];
        const Timeline& timeline = m_history->timelines[step.timeline];
        Choice choice{Choice::Kind::TwoRuns, timeline.points[step.change.at - 1].run,
                      timeline.points[step.change.at].run};
        for (const ComparisonHeader& stored : workspace().subject().comparisons) {
            if (stored.paired && stored.beforeRun == choice.id &&
                stored.afterRun == choice.afterId) {
                choice = {Choice::Kind::Comparison, stored.id};
            }
        }
        workspace().choose(choice, timeline.key);
        workspace().pageWanted("Results");
    }

    /// The selection belongs to the subject, and this page is about the whole database.
    void showSelection() override {}

    std::weak_ptr<const Subject> m_readFor;
    HistoryPtr m_whole;
    HistoryPtr m_history; ///< What passes the filter.
    size_t m_step = 0;
    TextView* m_headline = new TextView;
    TableView* m_steps = new TableView;
    TableView* m_timelines = new TableView;
    ChartView* m_chart = new ChartView;
    QPushButton* m_open = new QPushButton("Open as a comparison");
};

} // namespace

Page* makeHistoryPage(Workspace& workspace) { return new HistoryPage(workspace); }

} // namespace opscope
