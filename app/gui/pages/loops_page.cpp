// A profile's findings and its loops at one thread count or, for a comparison, the loops that
// account for the selected case's change.

#include "app/gui/pages/loop_details.h"
#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/chooser.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/charts.h"
#include "app/report/profile_tables.h"
#include "app/report/text.h"

#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace opscope {
namespace {

constexpr size_t mostHeatRows = 60;

/// The rows of one case, or all rows.
struct Profile {
    ScopePtr scope;
    std::optional<ResultKey> wanted;
    std::vector<ResultKey> cases; ///< Those that can be chosen.
    std::optional<size_t> chosen;
    std::vector<Loop> loops;
    std::vector<size_t> indices; ///< Of each of them in the run.
    LoopAnalysis analysis;
    std::optional<ProfileDiff> diff;

    Profile(ScopePtr from, std::optional<ResultKey> key)
        : scope(std::move(from)), wanted(std::move(key)) {
        const Subject& subject = *scope->subject;
        const std::vector<Loop>& all = subject.sides().back()->loops;
        for (const std::string& caseText : profiledCases(all)) {
            addChoices(subject, caseText);
        }
        const auto found = std::ranges::find_if(cases, [&](const ResultKey& each) {
            return wanted && each.caseText == wanted->caseText && (!each.threads || each == wanted);
        });
        if (wanted && !cases.empty()) {
            chosen = found == cases.end() ? 0 : found - cases.begin();
        }
        loops = chosen ? loopsOfCase(all, cases[*chosen].caseText) : all;
        for (size_t i = 0; i < all.size(); ++i) {
            if (!chosen || all[i].caseText == cases[*chosen].caseText) {
                indices.push_back(i);
            }
        }
        analysis = analyseLoops(loops);
        if (chosen && cases[*chosen].threads) {
            diff = diffProfiles(*subject.comparison, *subject.rowOf(cases[*chosen]));
        }
    }

    /// A choice has a thread count where it is a compared case.
    void addChoices(const Subject& subject, const std::string& caseText) {
        const size_t earlier = cases.size();
        for (size_t row = 0; subject.comparison && row < subject.rowCount(); ++row) {
            if (subject.keyOf(row).caseText == caseText && hasProfiles(*subject.comparison, row)) {
                cases.push_back(subject.keyOf(row));
            }
        }
        if (cases.size() == earlier) {
            cases.push_back({caseText});
        }
    }

    /// What a row of the table stands for in the last run.
    std::optional<size_t> loopOf(size_t row) const {
        return diff ? diff->rows[row].after : indices[analysis.loops[row].loop];
    }
};

class LoopsPage : public Page {
public:
    explicit LoopsPage(Workspace& shared) : Page(shared, "Loops") {
        m_table->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == m_profile) {
                m_row = row;
                pick(m_profile->loopOf(row));
            }
        };
        // In the order of LoopMeasure.
        m_measure->setItems({"Efficiency", "Speed-up", "Slowest thread's time", "Coverage"},
                            static_cast<ptrdiff_t>(LoopMeasure::Speedup));
        m_case->makeElastic();
        auto* columns = new QPushButton("Columns");
        auto* menu = new QMenu(columns);
        columns->setMenu(menu);
        connect(menu, &QMenu::aboutToShow, this, [this, menu] {
            menu->clear();
            m_table->fillColumnMenu(*menu);
        });
        m_chartControls =
            line(Qt::Horizontal, {{caption("Chart of the selected loop"), 0}, {m_measure, 0}});
        QWidget* controls = line(Qt::Horizontal, {{caption("Loops of"), 0},
                                                  {m_case, 4},
                                                  {m_threads, 0},
                                                  {columns, 0},
                                                  {nullptr, 1},
                                                  {m_chartControls, 0}});
        setContent(
            split(Qt::Vertical, {{split(Qt::Horizontal, {{m_findings, 68}, {m_chart, 32}}), 5},
                                 {line(Qt::Vertical, {{controls, 0}, {m_table, 1}}), 7},
                                 {m_details, 6}}),
            m_table);
    }

private:
    void showScope(const ScopePtr& scope) override {
        if (scope->subject->sides().back()->loops.empty()) {
            showEmpty(
                "There is no profile here",
                "Take one with <code>opscope profile BUILD</code> or <code>opscope profile -- "
                "PROGRAM</code>. After a comparison, <code>opscope profile --slower</code> "
                "explains its slower cases.<br>A MAQAO loop table can be dropped or pasted here.");
            return;
        }
        prepare([this, scope, key = wantedCase()] {
            return [this, profile = std::make_shared<const Profile>(scope, key)] {
                showProfile(profile);
            };
        });
    }

    std::optional<ResultKey> wantedCase() const {
        return m_showsAllCases ? std::nullopt : workspace().selection().result;
    }

    void chooseCase(size_t item) {
        m_showsAllCases = item == m_profile->cases.size();
        const Subject& subject = workspace().subject();
        for (size_t row = 0; !m_showsAllCases && row < subject.rowCount(); ++row) {
            const ResultKey& key = m_profile->cases[item];
            if (key.threads ? subject.keyOf(row) == key
                            : subject.keyOf(row).caseText == key.caseText) {
                return workspace().select({subject.keyOf(row)});
            }
        }
        showSelection();
    }

    void pick(std::optional<size_t> loop) {
        workspace().select({workspace().selection().result, loop});
        showSelection();
    }

    void showProfile(const std::shared_ptr<const Profile>& profile) {
        const bool same = m_profile && m_profile->scope->subject == profile->scope->subject &&
                          m_profile->analysis.runs.size() == profile->analysis.runs.size();
        m_profile = profile;
        m_row.reset();
        std::vector<std::string> cases;
        cases.reserve(profile->cases.size() + 1);
        for (const ResultKey& key : profile->cases) {
            cases.push_back(key.caseText +
                            (key.threads ? " on " + countText(*key.threads, "thread") : ""));
        }
        if (cases.size() != 1 && !profile->diff) {
            cases.emplace_back(cases.empty() ? "the whole program" : "all cases");
        }
        m_case->setItems(cases, static_cast<ptrdiff_t>(profile->chosen.value_or(cases.size() - 1)));
        std::vector<std::string> counts;
        for (const ProfilePoint& run : profile->analysis.runs) {
            counts.push_back(run.threads > 0 ? countText(run.threads, "thread") : "all threads");
        }
        m_threads->setItems(counts, same ? m_threads->currentIndex() : std::ssize(counts) - 1);
        const bool hasCurves = !profile->diff && counts.size() > 1;
        m_threads->setVisible(!profile->diff);
        m_chart->setVisible(hasCurves);
        m_chartControls->setVisible(hasCurves);
        m_findings->setSections(
            {{"Findings",
              {Bullets{profile->diff ? profile->diff->findings : profile->analysis.findings}}},
             {"Warnings", {Bullets{profile->scope->subject->sides().back()->notes}}}});
        showTable();
        showContent();
    }

    int shownThreads() const {
        const auto& runs = m_profile->analysis.runs;
        return m_profile->diff ? *m_profile->cases[*m_profile->chosen].threads
               : runs.empty()  ? 0
                               : runs[m_threads->currentIndex()].threads;
    }

    const Loop* loopAt(size_t side, std::optional<size_t> index) const {
        const auto sides = m_profile->scope->subject->sides();
        return index ? &(side == 0 ? sides.front() : sides.back())->loops[*index] : nullptr;
    }

    void showTable() {
        const Profile& profile = *m_profile;
        TableContent content{profile.diff
                                 ? diffTable(*profile.scope->subject->comparison, *profile.diff)
                                 : loopTable(profile.loops, profile.analysis, shownThreads()),
                             m_profile};
        content.rows = allRows(content.source);
        std::erase_if(content.rows, [&](size_t row) {
            const Loop* loop = loopAt(1, profile.loopOf(row));
            return !profile.scope->filter.matches(
                loop != nullptr ? *loop : *loopAt(0, profile.diff->rows[row].before));
        });
        m_rows = content.rows;
        if (const auto& loops = profile.analysis.loops;
            !profile.diff &&
            std::ranges::any_of(loops, [](auto& loop) { return loop.parent.has_value(); })) {
            content.parentOf = [&loops](size_t row) { return loops[row].parent; };
        }
        m_table->setContent(std::move(content), "No loop passes the filter.");

        std::vector<HeatMap::Row> heat;
        for (const LoopScaling& loop : profile.analysis.loops) {
            const LoopPoint* point = loop.at(shownThreads());
            const Loop& record = profile.loops[loop.loop];
            if (point != nullptr && point->measured.maxThreadSeconds > 0 &&
                heat.size() < mostHeatRows && point->measured.threadSeconds.size() > 1 &&
                profile.scope->filter.matches(record)) {
                heat.push_back({profile.indices[loop.loop], loop.title,
                                point->measured.threadSeconds, record.kind == row_kind::waiting,
                                point->thin});
            }
        }
        m_details->setVisible(!profile.analysis.runs.empty() &&
                              profile.analysis.runs.front().split);
        m_details->setThreads(std::move(heat));
    }

    void showSelection() override {
        if (m_profile->wanted != wantedCase()) {
            return showScope(workspace().scope());
        }
        if (m_rows.empty()) {
            m_chart->setChart({}, {});
            m_details->setLoop({}, nullptr, nullptr, {});
            return;
        }
        // A loop that only the side before has cannot be in the shared selection.
        const auto selected = workspace().selection().loop;
        const auto found = std::ranges::find_if(m_rows, [&](size_t row) {
            return selected ? m_profile->loopOf(row) == selected : row == m_row;
        });
        const auto firstWithCode = std::ranges::find_if(m_rows, [&](size_t row) {
            const Loop* loop = loopAt(1, m_profile->loopOf(row));
            return loop != nullptr && !loop->instructions.empty();
        });
        const size_t row = found != m_rows.end()           ? *found
                           : firstWithCode != m_rows.end() ? *firstWithCode
                                                           : m_rows.front();
        const auto& diff = m_profile->diff;
        m_table->mark(row);
        m_details->setLoop(m_profile->loopOf(row), loopAt(1, m_profile->loopOf(row)),
                           diff ? loopAt(0, diff->rows[row].before) : nullptr, m_profile);
        m_chart->setChart(diff ? Chart{}
                               : loopChart({&m_profile->analysis.loops[row], 1},
                                           static_cast<LoopMeasure>(m_measure->currentIndex())),
                          "This row has no speed-up over the fewest threads. Chart its time or "
                          "coverage instead.");
    }

    std::shared_ptr<const Profile> m_profile;
    std::vector<size_t> m_rows;  ///< Those that pass the filter.
    std::optional<size_t> m_row; ///< The one that was picked last.
    bool m_showsAllCases = false;
    TextView* m_findings = new TextView;
    ChartView* m_chart = new ChartView;
    QWidget* m_chartControls = nullptr;
    TableView* m_table = new TableView;
    LoopDetails* m_details = new LoopDetails([this](size_t loop) { pick(loop); });
    Chooser* m_case =
        new Chooser("The case whose loops are shown", [this](int item) { chooseCase(item); });
    Chooser* m_threads = new Chooser("The thread count of the table", [this](int) { showTable(); });
    Chooser* m_measure = new Chooser("What the chart shows", [this](int) { showSelection(); });
};

} // namespace

Page* makeLoopsPage(Workspace& workspace) { return new LoopsPage(workspace); }

} // namespace opscope
