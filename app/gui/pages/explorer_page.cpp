// One op's time or rate against any of its parameters.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/chooser.h"
#include "app/gui/widgets/table_view.h"
#include "app/report/explorer_chart.h"

#include <QLabel>

namespace opscope {
namespace {

template <typename Value>
ptrdiff_t indexOf(const std::vector<Value>& values, const Value& value) {
    return std::ranges::find(values, value) - values.begin();
}

/// Lists the choices after one that stands for none of them, which is an empty string.
void offer(Chooser& chooser, const char* none, std::vector<std::string> choices,
           const std::string& current) {
    const ptrdiff_t item = current.empty() ? 0 : indexOf(choices, current) + 1;
    choices.insert(choices.begin(), none);
    chooser.setItems(choices, item);
}

std::string offered(const std::vector<std::string>& choices, int item) {
    return item == 0 ? "" : choices[item - 1];
}

class ExplorerPage : public Page {
public:
    explicit ExplorerPage(Workspace& shared) : Page(shared, "Op explorer") {
        m_heldAt->makeElastic();
        m_table->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == m_answer) {
                workspace().select({m_points[row]->key});
            }
        };
        QWidget* controls = line(Qt::Horizontal, {{m_op, 0},
                                                  {m_measure, 0},
                                                  {caption("against"), 0},
                                                  {m_against, 0},
                                                  {caption("one series per"), 0},
                                                  {m_seriesBy, 0},
                                                  {caption("the rest held at"), 0},
                                                  {m_heldAt, 1}});
        setContent(line(Qt::Vertical,
                        {{controls, 0}, {split(Qt::Vertical, {{m_chart, 7}, {m_table, 3}}), 1}}),
                   m_table);
    }

private:
    void showScope(const ScopePtr&) override { ask(); }

    void ask() {
        m_question.anchor = workspace().selection().result;
        prepare([this, scope = workspace().scope(), question = m_question] {
            const auto answer =
                std::make_shared<const Exploration>(explore(scope->filteredSides(), question));
            return [this, answer, chart = explorerChart(*answer),
                    filtered = !scope->filter.empty()] {
                if (answer->ops.empty()) {
                    showEmpty(
                        filtered ? "No timed result passes the filter" : "Nothing was timed",
                        "Measure some sizes of an op, as in <code>opscope run BUILD --case "
                        "'MUL_MAT(type_a={q4_0,q8_0},type_b=f32,m=4096,n={1,8,64},k=4096)'</code>,"
                        "<br>or drop a log of <code>test-backend-ops perf</code> here.");
                } else {
                    showAnswer(answer, chart);
                }
            };
        });
    }

    void showAnswer(const std::shared_ptr<const Exploration>& answer, const Chart& chart) {
        m_answer = answer;
        std::vector<std::string> measures;
        std::ranges::transform(answer->measures, std::back_inserter(measures), measureName);
        m_op->setItems(answer->ops, indexOf(answer->ops, answer->op));
        m_measure->setItems(measures, indexOf(answer->measures, answer->measure));
        m_against->setItems(answer->dimensions, indexOf(answer->dimensions, answer->against));
        offer(*m_seriesBy, "op", answer->dimensions, answer->seriesBy);
        offer(*m_heldAt, "any value", answer->slices, answer->heldAt);
        m_chart->setChart(chart, "These results do not differ in any parameter, so there is no "
                                 "curve. Measure more sizes, types or thread counts of this op.");
        m_points = pointsOf(*answer);
        const TableSource source = explorerTable(*answer);
        m_table->setContent({source, answer, allRows(source)}, {});
        showContent();
    }

    /// A result that was selected on another page becomes the one to explore around.
    void showSelection() override {
        const auto& key = workspace().selection().result;
        const auto found = std::ranges::find_if(
            m_points, [&](const CurvePoint* point) { return point->key == key; });
        if (found != m_points.end()) {
            m_question.anchor = key;
            // Both sides of a comparison have the key, and the user may have picked either.
            const auto marked = m_table->marked();
            if (!marked || *marked >= m_points.size() || m_points[*marked]->key != key) {
                m_table->mark(found - m_points.begin());
            }
        } else if (key != m_question.anchor) {
            m_question.op = m_question.heldAt = std::nullopt;
            ask();
        } else {
            m_table->mark({});
        }
    }

    Chooser* chooser(const QString& help, std::function<void(int)> change) {
        return new Chooser(help, [this, change = std::move(change)](int item) {
            change(item);
            ask();
        });
    }

    Question m_question;
    std::shared_ptr<const Exploration> m_answer;
    std::vector<const CurvePoint*> m_points; ///< By row of the table.
    Chooser* m_op = chooser("The op", [this](int item) { m_question = {m_answer->ops[item]}; });
    Chooser* m_measure = chooser(
        "What to draw", [this](int item) { m_question.measure = m_answer->measures[item]; });
    Chooser* m_against = chooser("What varies along the x axis", [this](int item) {
        m_question.against = m_answer->dimensions[item];
    });
    Chooser* m_seriesBy = chooser("What tells the series apart", [this](int item) {
        m_question.seriesBy = offered(m_answer->dimensions, item);
    });
    Chooser* m_heldAt = chooser("The values of everything else", [this](int item) {
        m_question.heldAt = offered(m_answer->slices, item);
    });
    ChartView* m_chart = new ChartView;
    TableView* m_table = new TableView;
};

} // namespace

Page* makeExplorerPage(Workspace& workspace) { return new ExplorerPage(workspace); }

} // namespace opscope
