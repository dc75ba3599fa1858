// The comparison's change on every device in the database that measured it, side by side.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/table_view.h"
#include "app/report/machines.h"

#include <QLabel>

namespace opscope {
namespace {

Machines machinesOf(const Scope& scope) {
    const Comparison& comparison = *scope.subject->comparison;
    const Store store(scope.subject->database, Store::Access::Read);
    return readMachines(store, comparisonsOfChange(store, comparison.before, comparison.after),
                        [&](const Result& result, Verdict verdict) {
                            return scope.filter.matches(result, verdict);
                        });
}

class MachinesPage : public Page {
public:
    explicit MachinesPage(Workspace& shared) : Page(shared, "Machines") {
        m_devices->picked = [this](const TableContent&, size_t row) { m_device = row; };
        m_cases->picked = [this](const TableContent&, size_t row) { selectCase(row); };
        connect(m_devices, &QTableView::activated, this, [this] {
            if (m_device < m_machines->devices.size()) {
                workspace().choose(
                    {Choice::Kind::Comparison, m_machines->devices[m_device].comparison});
                workspace().pageWanted("Results");
            }
        });
        QWidget* devices =
            line(Qt::Vertical,
                 {{caption("Devices that measured this change; a double click opens one"), 0},
                  {m_devices, 1}});
        QWidget* cases =
            line(Qt::Vertical, {{caption("Changes in time, worst first"), 0}, {m_cases, 1}});
        setContent(split(Qt::Vertical, {{devices, 28}, {cases, 72}}), m_cases);
    }

private:
    void showScope(const ScopePtr& scope) override {
        prepare([this, scope] {
            const auto machines = std::make_shared<const Machines>(
                scope->subject->comparison ? machinesOf(*scope) : Machines{});
            return [this, machines, filtered = !scope->filter.empty(),
                    cases = contentOf(acrossDevicesTable(*machines))] {
                showMachines(machines, cases, filtered);
            };
        });
    }

    void showMachines(const std::shared_ptr<const Machines>& machines, const TableContent& cases,
                      bool filtered) {
        if (machines->devices.empty()) {
            showEmpty(
                filtered ? "No case passes the filter" : "This is no stored comparison",
                "Run one comparison on several machines, with <code>opscope submit</code> or by "
                "hand,<br>and bring their databases together with <code>opscope merge</code>.");
            return;
        }
        m_machines = machines;
        m_devices->setContent(contentOf(devicesTable(*machines)), {});
        m_cases->setContent(cases, {});
        showContent();
    }

    void selectCase(size_t row) {
        const Subject& subject = workspace().subject();
        for (size_t own = 0; row < m_machines->cases.size() && own < subject.rowCount(); ++own) {
            if (subject.keyOf(own).caseText == m_machines->cases[row].caseText) {
                workspace().select({subject.keyOf(own)});
                return;
            }
        }
    }

    void showSelection() override {
        const auto& key = workspace().selection().result;
        const auto& cases = m_machines->cases;
        const auto found =
            std::ranges::find(cases, key ? key->caseText : "", &CaseAcrossDevices::caseText);
        m_cases->mark(found == cases.end() ? std::nullopt
                                           : std::optional<size_t>(found - cases.begin()));
    }

    std::shared_ptr<const Machines> m_machines;
    size_t m_device = 0;
    TableView* m_devices = new TableView;
    TableView* m_cases = new TableView;
};

} // namespace

Page* makeMachinesPage(Workspace& workspace) { return new MachinesPage(workspace); }

} // namespace opscope
