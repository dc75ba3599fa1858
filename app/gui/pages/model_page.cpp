// Where a model's time goes, by op and role, before and after.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/chooser.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/model.h"

#include <QLabel>
#include <set>

namespace opscope {
namespace {

struct Model {
    explicit Model(ScopePtr from) : scope(std::move(from)) {
        const Subject& subject = *scope->subject;
        impacts = subject.comparison ? impactsOf(*subject.comparison) : impactsOf(*subject.run);
        for (const size_t row : scope->rows) {
            passing.insert(subject.keyOf(row));
        }
    }

    const Comparison* comparison() const {
        const auto& compared = scope->subject->comparison;
        return compared ? &*compared : nullptr;
    }

    ScopePtr scope;
    std::vector<Impact> impacts;
    std::set<ResultKey> passing;
};

class ModelPage : public Page {
public:
    explicit ModelPage(Workspace& shared) : Page(shared, "Model") {
        m_parts->picked = [this](const TableContent&, size_t row) {
            if (row < impact().parts.size()) {
                m_picked = row;
                workspace().select({impact().parts[row].largest});
            }
        };
        QWidget* choice = line(
            Qt::Horizontal, {{caption("Where the time goes in"), 0}, {m_phases, 0}, {nullptr, 1}});
        QWidget* detail = split(Qt::Horizontal, {{m_parts, 54}, {m_chart, 46}});
        setContent(line(Qt::Vertical, {{m_speeds, 0}, {choice, 0}, {detail, 1}}), m_parts);
    }

private:
    const Impact& impact() const { return m_model->impacts[m_phase]; }

    void showScope(const ScopePtr& scope) override {
        prepare([this, scope] {
            return [this, model = std::make_shared<const Model>(scope)] { showModel(model); };
        });
    }

    void showModel(const std::shared_ptr<const Model>& model) {
        const auto& impacts = model->impacts;
        if (impacts.empty()) {
            showEmpty("These results are not weighted by a model",
                      "Give <code>--model FILE.gguf</code>, or a model's <code>--suite</code>, to "
                      "<code>opscope compare</code> or <code>opscope run</code>.<br>"
                      "A log of ggml's Vulkan perf logger can be dropped here.");
            return;
        }
        m_model = model;
        m_speeds->setSections({speedSection(impacts, model->comparison())});
        std::vector<std::string> phases(impacts.size());
        std::ranges::transform(impacts, phases.begin(), phaseText);
        showPhase(std::min(m_phase, impacts.size() - 1));
        m_phases->setItems(phases, static_cast<ptrdiff_t>(m_phase));
        showContent();
    }

    void showPhase(size_t phase) {
        m_phase = phase;
        m_picked.reset();
        const bool isCompared = m_model->comparison() != nullptr;
        TableContent content = contentOf(partsTable(impact(), isCompared));
        // The sums are of the whole model, so the filter only hides rows.
        std::erase_if(content.rows, [&](size_t row) {
            return !m_model->scope->filter.empty() &&
                   !m_model->passing.contains(impact().parts[row].largest);
        });
        m_parts->setContent(content, "Nothing that was timed passes the filter.");
        m_chart->setChart(partsChart(impact(), isCompared), "Nothing was timed.");
        showSelection();
    }

    void showSelection() override {
        const auto& key = workspace().selection().result;
        const auto& parts = impact().parts;
        // Several parts may share a case.
        const size_t row = m_picked && parts[*m_picked].largest == key
                               ? *m_picked
                               : std::ranges::find_if(parts, [&](auto& part) {
                                     return part.largest == key;
                                 }) - parts.begin();
        m_parts->mark(row < parts.size() ? std::optional(row) : std::nullopt);
    }

    std::shared_ptr<const Model> m_model;
    size_t m_phase = 0;
    std::optional<size_t> m_picked;
    TextView* m_speeds = new TextView;
    Chooser* m_phases = new Chooser("The phase to show", [this](int item) { showPhase(item); });
    TableView* m_parts = new TableView;
    ChartView* m_chart = new ChartView;
};

} // namespace

Page* makeModelPage(Workspace& workspace) { return new ModelPage(workspace); }

} // namespace opscope
