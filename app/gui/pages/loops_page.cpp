// A profile's findings, and its loops at one thread count.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/chooser.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/charts.h"
#include "app/report/text.h"

#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace opscope {
namespace {

struct Profile {
    ScopePtr scope;
    const std::vector<Loop>& loops = scope->subject->sides().back()->loops;
    LoopAnalysis analysis = analyseLoops(loops);
};

class LoopsPage : public Page {
public:
    explicit LoopsPage(Workspace& shared) : Page(shared, "Loops") {
        m_table->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == m_profile) {
                workspace().select(
                    {workspace().selection().result, m_profile->analysis.loops[row].loop});
            }
        };
        // In the order of LoopMeasure.
        m_measure->setItems({"Efficiency", "Speed-up", "Slowest thread's time", "Coverage"},
                            static_cast<ptrdiff_t>(LoopMeasure::Speedup));
        auto* columns = new QPushButton("Columns");
        auto* menu = new QMenu(columns);
        columns->setMenu(menu);
        connect(menu, &QMenu::aboutToShow, this, [this, menu] {
            menu->clear();
            m_table->fillColumnMenu(*menu);
        });
        QWidget* controls = line(Qt::Horizontal, {{caption("Loops on"), 0},
                                                  {m_threads, 0},
                                                  {columns, 0},
                                                  {nullptr, 1},
                                                  {caption("Chart of the selected loop"), 0},
                                                  {m_measure, 0}});
        setContent(
            split(Qt::Vertical, {{split(Qt::Horizontal, {{m_findings, 64}, {m_chart, 36}}), 2},
                                 {line(Qt::Vertical, {{controls, 0}, {m_table, 1}}), 3}}),
            m_table);
    }

private:
    void showScope(const ScopePtr& scope) override {
        if (scope->subject->sides().back()->loops.empty()) {
            showEmpty("There is no profile here",
                      "Drop or paste a MAQAO loop table, or one of its files "
                      "<code>lprof_loops.csv</code> and <code>expert_loops.csv</code>.");
            return;
        }
        prepare([this, scope] {
            return [this, profile = std::make_shared<const Profile>(Profile{scope})] {
                showProfile(profile);
            };
        });
    }

    void showProfile(const std::shared_ptr<const Profile>& profile) {
        const bool same = m_profile && m_profile->scope->subject == profile->scope->subject;
        m_profile = profile;
        std::vector<std::string> counts;
        for (const ProfilePoint& run : profile->analysis.runs) {
            counts.push_back(run.threads > 0 ? countText(run.threads, "thread") : "all threads");
        }
        m_threads->setItems(counts, same ? m_threads->currentIndex() : std::ssize(counts) - 1);
        m_findings->setSections(
            {{"Findings", {Bullets{profile->analysis.findings}}},
             {"Warnings", {Bullets{profile->scope->subject->sides().back()->notes}}}});
        showTable();
        showContent();
    }

    void showTable() {
        const LoopAnalysis& analysis = m_profile->analysis;
        const int threads =
            analysis.runs.empty() ? 0 : analysis.runs[m_threads->currentIndex()].threads;
        const TableSource source = loopTable(m_profile->loops, analysis, threads);
        m_rows = allRows(source);
        std::erase_if(m_rows, [&](size_t row) {
            return !m_profile->scope->filter.matches(m_profile->loops[analysis.loops[row].loop]);
        });
        m_table->setContent({source, m_profile, m_rows}, "No loop passes the filter.");
    }

    void showSelection() override {
        if (m_rows.empty()) {
            m_chart->setChart({}, {});
            return;
        }
        const std::vector<LoopScaling>& loops = m_profile->analysis.loops;
        const auto found = std::ranges::find_if(
            m_rows, [&](size_t row) { return loops[row].loop == workspace().selection().loop; });
        const size_t row = found != m_rows.end() ? *found : m_rows.front();
        m_table->mark(row);
        m_chart->setChart(
            m_profile->analysis.runs.size() < 2
                ? Chart{}
                : loopChart({&loops[row], 1}, static_cast<LoopMeasure>(m_measure->currentIndex())),
            m_profile->analysis.runs.size() < 2
                ? "The profile has one thread count, so there is no curve."
                : "This loop did not run on the fewest threads. Chart its time or coverage "
                  "instead.");
    }

    std::shared_ptr<const Profile> m_profile;
    std::vector<size_t> m_rows; ///< Those that pass the filter.
    TextView* m_findings = new TextView;
    ChartView* m_chart = new ChartView;
    TableView* m_table = new TableView;
    Chooser* m_threads = new Chooser("The thread count of the table", [this](int) { showTable(); });
    Chooser* m_measure = new Chooser("What the chart shows", [this](int) { showSelection(); });
};

} // namespace

Page* makeLoopsPage(Workspace& workspace) { return new LoopsPage(workspace); }

} // namespace opscope
