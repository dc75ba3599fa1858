// A comparison's verdicts, or a run's results, with what a reader should know first.

#include "app/gui/pages/loops_button.h"
#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/charts.h"
#include "app/report/sections.h"
#include "app/report/text.h"

#include <QLabel>
#include <QTabWidget>
#include <cmath>

namespace opscope {
namespace {

enum Tab { rowsTab, meansTab, unmatchedTab, factsTab };

/// What does not depend on the filter.
struct Overview {
    std::shared_ptr<const Subject> subject;
    std::string headline;
    std::string context;
    std::vector<Section> sections;
    TableContent rows;
    TableContent means;
    Table facts;
    Chart rates;
};

/// The page says elsewhere what all rows share, and the selected row's note.
TableSource withoutRepeats(TableSource source, const SharedKey& shared) {
    for (Column& column : source.columns) {
        column.detail |= column.aside;
    }
    return hiding(std::move(source), shared.columns);
}

/// Draws the table's Interval column as a bar.
template <typename ChangeOf>
TableContent withChangeBars(TableContent content, double tolerance, ChangeOf changeOf) {
    auto& columns = content.source.columns;
    const size_t bars = std::ranges::find(columns, "Interval", &Column::title) - columns.begin();
    columns.at(bars).help = "The bar is the change, and the whiskers are its confidence interval. "
                            "The grey band is the tolerance; beyond it the scale is compressed.";
    // Its number is only a key for sorting, and must not reach a spreadsheet.
    content.source.cell = [cell = content.source.cell, bars](size_t row, size_t column) {
        return column == bars ? Cell{cell(row, column).text} : cell(row, column);
    };
    content.change = {bars, tolerance, changeOf};
    return content;
}

void describeComparison(Overview& overview, const Comparison& comparison, const Summary& summary) {
    const SharedKey shared = sharedKeyOf(comparison.after.results);
    overview.headline = summary.headline;
    overview.context = "● " + elided(runName(comparison.before), 40) + "  →  ■ " +
                       elided(runName(comparison.after), 40) + "  ·  measured " +
                       (comparison.paired ? "together" : "apart") + shared.text;
    overview.rows = withChangeBars(
        {withoutRepeats(caseTable(comparison), shared)}, comparison.tolerance, [&](size_t row) {
            const CaseVerdict& verdict = comparison.cases[row];
            return ChangeBar{verdict.ratio, verdict.interval, toneOf(verdict.verdict)};
        });
    const TableSource means = withoutRepeats(meansTable(summary.groups), shared);
    overview.means = withChangeBars(
        {means, overview.subject, allRows(means)}, comparison.tolerance, [&](size_t row) {
            const Group& group = summary.groups[row];
            const Verdict direction = group.ratio > 1 ? Verdict::Slower : Verdict::Faster;
            return ChangeBar{group.ratio, group.interval,
                             group.changed ? toneOf(direction) : Tone::Muted};
        });

    std::vector<size_t> overall = allRows(means);
    std::erase_if(overall, [&](size_t row) { return summary.groups[row].name != "all"; });
    overview.sections = {{"", {Bullets{summary.findings}}},
                         {"What differs", {tableOf(differenceTable(summary.differences))}},
                         {"Warnings", {Bullets{summary.warnings}}},
                         {"Geometric mean", {tableOf(means, overall)}}};
}

void describeRun(Overview& overview, const Run& run) {
    const Document brief = runsDocument({&run, 1}, Length::Brief);
    std::vector<Block> lead = brief.sections.at(0).blocks;
    overview.headline = std::get<Paragraph>(lead.front()).text;
    lead.erase(lead.begin());
    overview.context = elided(brief.title, 80);
    overview.rows = {withoutRepeats(resultTable(run), sharedKeyOf(run.results))};
    overview.sections = {{"", lead}, {"Warnings", {Bullets{run.notes}}}};
    overview.rates = ratesChart(run);
}

std::shared_ptr<const Overview> overviewOf(const std::shared_ptr<const Subject>& subject) {
    auto overview = std::make_shared<Overview>(Overview{subject});
    if (subject->comparison) {
        describeComparison(*overview, *subject->comparison, subject->summary);
    } else {
        describeRun(*overview, *subject->run);
    }
    overview->rows.owner = subject;
    const std::vector<const Run*> sides = subject->sides();
    overview->facts = factsTable(std::vector<const RunHeader*>(sides.begin(), sides.end()));
    return overview;
}

std::string sentenceOf(const CaseVerdict& verdict, double tolerance) {
    std::string text = verdictText(verdict.verdict, tolerance);
    if (verdict.ratio) {
        text += ": " + changeText(verdict.ratio);
    }
    if (verdict.interval) {
        // Enough digits that a level near 100% does not read as certainty.
        const double risk = std::max(1 - verdict.interval->confidence, 1e-9);
        const int digits = 3 + static_cast<int>(std::max(0.0, -std::log10(risk) - 1));
        const QString level = QString::number(100 * (1 - risk), 'g', digits);
        text +=
            ", " + intervalText(verdict.interval) + " at " + level.toStdString() + "% confidence";
    }
    if (verdict.rounds > 0) {
        text += ", from " + countText(verdict.rounds, "round");
    }
    return verdict.reason.empty() ? text : text + " (" + verdict.reason + ")";
}

class ResultsPage : public Page {
public:
    explicit ResultsPage(Workspace& shared) : Page(shared, "Results") {
        m_headline->setObjectName("headline");
        m_headline->setTextFormat(Qt::PlainText);
        m_headline->setWordWrap(true);
        m_context->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        m_context->setMinimumWidth(1);
        m_detail->setWordWrap(true);
        m_detail->setAlignment(Qt::AlignTop);
        m_detail->setFixedHeight(2 * fontMetrics().lineSpacing() + 2);
        m_tables->addTab(m_rows, "");
        m_tables->addTab(m_means, "Geometric means");
        m_tables->addTab(m_unmatched, "");
        m_tables->addTab(m_facts, "Build, machine and conditions");
        m_rows->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == workspace().scope()->subject) {
                workspace().select({workspace().subject().keyOf(row)});
            }
        };
        QWidget* left = line(Qt::Vertical, {{m_summary, 0}, {m_tables, 1}});
        QWidget* samples = line(Qt::Vertical, {{m_samples, 1}, {m_detail, 0}, {m_loops, 0}});
        QWidget* right = split(Qt::Vertical, {{m_overall, 9}, {samples, 11}});
        setContent(line(Qt::Vertical, {{line(Qt::Horizontal, {{m_headline, 3}, {m_context, 2}}), 0},
                                       {split(Qt::Horizontal, {{left, 69}, {right, 31}}), 1}}),
                   m_rows);
    }

private:
    void showScope(const ScopePtr& scope) override {
        if (const auto& run = scope->subject->run; run && run->results.empty()) {
            showEmpty("This run has no results",
                      run->loops.empty() ? "Pick another run, or drop a result file here."
                                         : "It is a profile: see the Loops and Scaling pages.");
            return;
        }
        const bool known = m_overview && m_overview->subject == scope->subject;
        prepare([this, scope, overview = known ? m_overview : nullptr]() mutable {
            overview = overview ? overview : overviewOf(scope->subject);
            const auto& comparison = scope->subject->comparison;
            const Chart chart =
                comparison ? ratioHistogram(*comparison, scope->rows) : overview->rates;
            return [this, scope, overview, chart] {
                m_overview = overview;
                showOverview();
                TableContent rows = overview->rows;
                rows.rows = scope->rows;
                m_rows->setContent(std::move(rows), scope->subject->rowCount() > 0
                                                        ? "Nothing passes the filter."
                                                        : "The two runs have no case in common.");
                m_overall->setChart(chart, "There are no timings to draw.");
                showContent();
            };
        });
    }

    void showOverview() {
        const auto& comparison = m_overview->subject->comparison;
        const size_t unmatched = comparison ? comparison->unmatched.size() : 0;
        m_headline->setText(shown(m_overview->headline));
        m_context->setText(shown(m_overview->context));
        m_summary->setSections(m_overview->sections);
        m_tables->setTabText(rowsTab, comparison ? "Cases" : "Results");
        m_tables->setTabText(unmatchedTab, QString("Not compared (%1)").arg(unmatched));
        m_tables->setTabVisible(meansTab, comparison.has_value());
        m_tables->setTabVisible(unmatchedTab, unmatched > 0);
        m_means->setContent(m_overview->means, "No case has a ratio.");
        const TableSource source = comparison ? unmatchedTable(*comparison) : TableSource{};
        m_unmatched->setContent({source, m_overview->subject, allRows(source)}, {});
        m_facts->setContent(contentOf(m_overview->facts), {});
    }

    void showSelection() override {
        const Subject& subject = *m_overview->subject;
        const auto row = subject.rowOf(workspace().selection().result);
        m_rows->mark(row);
        std::string detail;
        Chart samples;
        if (const auto& comparison = subject.comparison; row && comparison) {
            const CaseVerdict& verdict = comparison->cases[*row];
            samples = samplesChart(&comparison->before.results[verdict.before],
                                   &comparison->after.results[verdict.after]);
            detail = sentenceOf(verdict, comparison->tolerance);
        } else if (row) {
            samples = samplesChart(&subject.run->results[*row], nullptr);
            detail = subject.run->results[*row].reason;
        }
        m_samples->setChart(samples, row ? "This case has no samples. Most imported files give "
                                           "only one time for each."
                                         : "Select a row to see its samples.");
        m_detail->setText(shown(detail));
        m_detail->setToolTip(tooltipOf(detail));
        m_loops->refresh();
    }

    std::shared_ptr<const Overview> m_overview;
    QLabel* m_headline = new QLabel;
    QLabel* m_context = caption({});
    TextView* m_summary = new TextView;
    QTabWidget* m_tables = new QTabWidget;
    TableView* m_rows = new TableView;
    TableView* m_means = new TableView;
    TableView* m_unmatched = new TableView;
    TableView* m_facts = new TableView;
    ChartView* m_overall = new ChartView;
    ChartView* m_samples = new ChartView;
    QLabel* m_detail = caption({});
    LoopsButton* m_loops = new LoopsButton(workspace());
};

} // namespace

Page* makeResultsPage(Workspace& workspace) { return new ResultsPage(workspace); }

} // namespace opscope
