// Curves against the ideal: of a thread sweep, of both sides of a comparison, or of a profile.

#include "app/gui/pages/gap_pane.h"
#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/charts.h"
#include "app/report/profile_tables.h"
#include "app/report/sections.h"

namespace opscope {
namespace {

/// The sweeps in which some thread count passes the filter.
struct Sweeps {
    ScopePtr scope;
    std::vector<Sweep> before; ///< Only of a comparison.
    std::vector<Sweep> shown;
    SharedKey shared;
    std::vector<Boundary> boundaries;
    bool any = false; ///< With or without the filter.

    explicit Sweeps(ScopePtr from) : scope(std::move(from)) {
        const Subject& subject = *scope->subject;
        before = subject.comparison ? sweepsOf(subject.comparison->before) : std::vector<Sweep>{};
        shown = sweepsOf(*subject.sides().back());
        any = !shown.empty();
        boundaries = boundariesOf(*subject.sides().back());
        shared = sharedKeyOf(subject.sides().back()->results);
        std::erase_if(shown, [&](const Sweep& sweep) {
            return std::ranges::none_of(sweep.points, [&](const SweepPoint& point) {
                return scope->passes.back()[point.result];
            });
        });
    }
};

/// Its key on the most threads.
ResultKey keyOf(const Sweep& sweep) {
    return {sweep.caseText, sweep.backend, sweep.points.back().threads};
}

/// One case's speed-up, with the side before overlaid where there is one.
Chart speedupChart(const Sweeps& sweeps, const Sweep& sweep, std::optional<size_t> row) {
    std::vector<Sweep> sides;
    const auto& comparison = sweeps.scope->subject->comparison;
    if (comparison && row) {
        const ResultKey& key = comparison->before.results[comparison->cases[*row].before].key;
        for (const Sweep& before : sweeps.before) {
            if (before.caseText == key.caseText && before.backend == key.backend) {
                sides.emplace_back(before).caseText = "before";
            }
        }
    }
    sides.emplace_back(sweep).caseText = comparison ? "after" : "measured";
    Chart chart = scalingChart(sides, sweeps.boundaries);
    chart.title = sweep.caseText;
    return chart;
}

class ScalingPage : public Page {
public:
    explicit ScalingPage(Workspace& shared) : Page(shared, "Scaling") {
        m_table->picked = [this](const TableContent& content, size_t row) {
            if (m_sweeps && content.owner == m_sweeps) {
                workspace().select({keyOf(m_sweeps->shown[row])});
            }
        };
        QWidget* left = line(Qt::Vertical, {{m_findings, 0}, {m_table, 1}, {m_gap, 0}});
        QWidget* right = split(Qt::Vertical, {{m_upper, 1}, {m_lower, 1}});
        setContent(split(Qt::Horizontal, {{left, 59}, {right, 41}}), m_table);
    }

private:
    void showScope(const ScopePtr& scope) override {
        prepare([this, scope]() -> Job::Delivery {
            const auto sweeps = std::make_shared<const Sweeps>(scope);
            if (sweeps->any) {
                return
                    [this, sweeps, findings = scalingFindings(sweeps->shown, sweeps->boundaries)] {
                        showSweeps(sweeps, findings);
                    };
            }
            const std::vector<Loop>& loops = scope->subject->sides().back()->loops;
            LoopAnalysis analysis = analyseLoops(loops);
            std::erase_if(analysis.loops, [&](const LoopScaling& loop) {
                return !scope->filter.matches(loops[loop.loop]);
            });
            const auto& comparison = scope->subject->comparison;
            const auto before = comparison
                                    ? sweepOf("before", analyseLoops(comparison->before.loops).runs)
                                    : std::nullopt;
            return [this, analysis, before, boundaries = sweeps->boundaries] {
                showProfile(analysis, before, boundaries);
            };
        });
    }

    void showSweeps(const std::shared_ptr<const Sweeps>& sweeps,
                    const std::vector<std::string>& findings) {
        m_sweeps = sweeps;
        const bool compared = sweeps->scope->subject->comparison.has_value();
        m_findings->setSections(
            {{compared ? "Findings, after the change" : "Findings", {Bullets{findings}}}});
        const TableSource source = hiding(sweepTable(sweeps->shown), sweeps->shared.columns);
        m_table->setContent({source, sweeps, allRows(source)}, "Nothing passes the filter.");
        showContent();
    }

    void showProfile(const LoopAnalysis& analysis, const std::optional<Sweep>& before,
                     std::span<const Boundary> boundaries) {
        m_sweeps = nullptr;
        if (analysis.runs.size() < 2) {
            showEmpty(
                "Nothing was timed on several thread counts",
                "Measure a sweep with <code>opscope run BUILD --threads 1,2,4,8</code>, or give "
                "<code>--threads</code> to <code>opscope compare</code>.<br>"
                "A MAQAO scalability table or a llama-bench thread sweep can be dropped here.");
            return;
        }
        const auto whole = sweepOf(before ? "after" : "the whole program", analysis.runs);
        m_findings->setSections(
            {{"Findings",
              {Bullets{analysis.findings}, Bullets{whole ? boundaryFindings(*whole, boundaries)
                                                         : std::vector<std::string>()}}}});
        m_gap->setRuns(analysis.runs);
        m_table->setContent(contentOf(tableOf(threadCountTable(analysis.runs))), {});
        m_table->mark({});
        if (whole && analysis.runs.front().split) {
            m_upper->setChart(
                scalingChart(before ? std::vector{*before, *whole} : std::vector{*whole},
                             boundaries),
                {});
            m_lower->setChart(splitChart(analysis.runs), {});
        } else {
            m_upper->setChart(
                loopChart(analysis.loops, LoopMeasure::Speedup),
                "None of these loops ran on the fewest threads, so none has a speed-up.");
            m_lower->setChart(loopChart(analysis.loops, LoopMeasure::MaxThreadSeconds),
                              "No loop passes the filter.");
        }
        showContent();
    }

    void showSelection() override {
        if (!m_sweeps) {
            return;
        }
        const std::vector<Sweep>& sweeps = m_sweeps->shown;
        if (sweeps.empty()) {
            m_gap->setRuns({});
            m_upper->setChart({}, {});
            m_lower->setChart({}, {});
            return;
        }
        const auto& key = workspace().selection().result;
        const auto found = std::ranges::find_if(sweeps, [&](const Sweep& sweep) {
            return key && sweep.caseText == key->caseText && sweep.backend == key->backend;
        });
        const size_t index = found != sweeps.end() ? found - sweeps.begin() : 0;
        const Subject& subject = *m_sweeps->scope->subject;
        const auto row = subject.rowOf(keyOf(sweeps[index]));
        m_table->mark(index);
        m_upper->setChart(speedupChart(*m_sweeps, sweeps[index], row), {});
        const auto runs =
            analyseLoops(loopsOfCase(subject.sides().back()->loops, sweeps[index].caseText)).runs;
        m_gap->setRuns(runs);
        m_lower->setChart(subject.comparison && row ? scalingChart(*subject.comparison, *row)
                          : runs.size() > 1         ? splitChart(runs)
                                                    : scalingChart(sweeps, m_sweeps->boundaries),
                          {});
    }

    std::shared_ptr<const Sweeps> m_sweeps; ///< Null for a profile.
    TextView* m_findings = new TextView;
    TableView* m_table = new TableView;
    GapPane* m_gap = new GapPane;
    ChartView* m_upper = new ChartView;
    ChartView* m_lower = new ChartView;
};

} // namespace

Page* makeScalingPage(Workspace& workspace) { return new ScalingPage(workspace); }

} // namespace opscope
