// Which ops each backend runs, opening to the cases, and what changed between two builds.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/theme.h"
#include "app/report/support.h"
#include "app/report/text.h"
#include "db/analysis/case_text.h"

#include <QLabel>

namespace opscope {
namespace {

struct Matrix {
    explicit Matrix(const Scope& scope) : sides(scope.filteredSides()) {
        for (Run& side : sides) {
            if (sides.size() == 2) {
                side.label = runs.empty() ? "before" : "after";
            }
            runs.push_back(&side);
        }
        support = supportMatrix(runs);
        if (sides.size() == 2) {
            changes = supportChanges(sides[0], sides[1]);
        }
    }

    /// A result of the op in this row.
    const ResultKey& keyOf(size_t row) const {
        const auto& cells = support.rows[row].cells;
        size_t column = cells.size() - 1;
        while (cells[column].results.empty()) {
            --column;
        }
        return runs[support.columns[column].run]->results[cells[column].results.front()].key;
    }

    std::vector<Run> sides;
    std::vector<const Run*> runs;
    SupportMatrix support;
    std::vector<SupportChange> changes;
};

class SupportPage : public Page {
public:
    explicit SupportPage(Workspace& shared) : Page(shared, "Support matrix") {
        m_ops->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == m_matrix) {
                workspace().select({m_matrix->keyOf(row)});
            }
        };
        m_changes->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == m_matrix) {
                workspace().select({m_matrix->sides[1].results[m_matrix->changes[row].after].key});
            }
        };
        m_changesPane = line(Qt::Vertical, {{m_changesTitle, 0}, {m_changes, 1}});
        QWidget* ops = line(Qt::Vertical, {{m_opsTitle, 0}, {m_ops, 1}});
        QWidget* cases = line(Qt::Vertical, {{m_casesTitle, 0}, {m_cases, 1}});
        setContent(split(Qt::Vertical, {{m_changesPane, 1},
                                        {split(Qt::Horizontal, {{ops, 36}, {cases, 64}}), 2}}),
                   m_ops);
    }

private:
    void showScope(const ScopePtr& scope) override {
        prepare([this, scope] {
            return [this, matrix = std::make_shared<const Matrix>(*scope),
                    filtered = !scope->filter.empty()] { showMatrix(matrix, filtered); };
        });
    }

    void showMatrix(const std::shared_ptr<const Matrix>& matrix, bool filtered) {
        if (matrix->support.rows.empty()) {
            showEmpty(filtered ? "No op passes the filter"
                               : "There are no results of single ops here",
                      "Run <code>opscope check BUILD</code>, or drop the output of "
                      "<code>test-backend-ops support</code> here.");
            return;
        }
        m_matrix = matrix;
        m_shownOp.reset();
        const TableSource ops = supportTable(matrix->support, matrix->runs);
        m_ops->setContent({ops, matrix, allRows(ops)}, {});
        m_opsTitle->setText(shownCount(ops.rows, "op") + (filtered ? ", as filtered" : "") +
                            (matrix->sides.size() == 2 && matrix->changes.empty()
                                 ? "; no case fares differently after the change"
                                 : ""));
        const TableSource changes =
            supportChangeTable(matrix->sides.front(), matrix->sides.back(), matrix->changes);
        m_changes->setContent({changes, matrix, allRows(changes)}, {});
        m_changesTitle->setText(shownCount(changes.rows, "difference") + " in support or accuracy");
        m_changesPane->setVisible(changes.rows > 0);
        showContent();
    }

    void showSelection() override {
        const auto& key = workspace().selection().result;
        const std::vector<SupportRow>& rows = m_matrix->support.rows;
        const auto found =
            std::ranges::find(rows, key ? opOfCase(key->caseText) : "", &SupportRow::op);
        const size_t op = found != rows.end() ? found - rows.begin() : 0;
        m_ops->mark(op);
        if (std::exchange(m_shownOp, op) == op) {
            return;
        }
        m_listing.start([this, matrix = m_matrix, op] {
            return [this, name = matrix->support.rows[op].op,
                    cases = contentOf(supportCaseTable(matrix->support, op, matrix->runs))] {
                m_casesTitle->setText(shownCount(cases.rows.size(), "case") + " of " + shown(name));
                m_cases->mark({});
                m_cases->setContent(cases, {});
            };
        });
    }

    static QString shownCount(size_t count, const char* noun) {
        return shown(countText(count, noun));
    }

    std::shared_ptr<const Matrix> m_matrix;
    std::optional<size_t> m_shownOp;
    Job m_listing;
    QWidget* m_changesPane;
    QLabel* m_changesTitle = caption({});
    QLabel* m_opsTitle = caption({});
    QLabel* m_casesTitle = caption({});
    TableView* m_changes = new TableView;
    TableView* m_ops = new TableView;
    TableView* m_cases = new TableView;
};

} // namespace

Page* makeSupportPage(Workspace& workspace) { return new SupportPage(workspace); }

} // namespace opscope
