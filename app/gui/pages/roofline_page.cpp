// Cases and loops beneath their device's ceilings.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/chart_view.h"
#include "app/gui/widgets/chooser.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/text_view.h"
#include "app/report/roofline.h"

#include <QLabel>

namespace opscope {
namespace {

/// The rows that pass the filter.
struct Placed {
    ScopePtr scope;
    const Run& last;
    Roofline roofline;
    std::vector<RooflineRow> rows;
    std::vector<DeviceKey> devices; ///< With or without the filter.

    explicit Placed(ScopePtr from)
        : scope(std::move(from)), last(*scope->subject->sides().back()), roofline(last) {
        const auto& comparison = scope->subject->comparison;
        rows = comparison ? rooflineRows(*comparison) : rooflineRows(last);
        devices = devicesOf(rows);
        std::erase_if(rows, [&](const RooflineRow& row) {
            return row.result ? !scope->passes.back()[*row.result]
                              : !scope->filter.matches(last.loops[*row.loop]);
        });
    }

    Selection selectionOf(const RooflineRow& row) const {
        return {row.result ? std::optional(last.results[*row.result].key) : std::nullopt, row.loop};
    }
};

class RooflinePage : public Page {
public:
    explicit RooflinePage(Workspace& shared) : Page(shared, "Roofline") {
        m_table->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == m_placed) {
                workspace().select(m_placed->selectionOf(m_placed->rows[row]));
            }
        };
        QWidget* choice =
            line(Qt::Horizontal, {{caption("Device"), 0}, {m_devices, 0}, {nullptr, 1}});
        QWidget* upper = line(Qt::Vertical, {{choice, 0}, {m_findings, 0}, {m_chart, 1}});
        setContent(split(Qt::Vertical, {{upper, 62}, {m_table, 38}}), m_table);
    }

private:
    void showScope(const ScopePtr& scope) override {
        prepare([this, scope]() -> Job::Delivery {
            return [this, placed = std::make_shared<const Placed>(scope)] { showPlaced(placed); };
        });
    }

    void showPlaced(const std::shared_ptr<const Placed>& placed) {
        m_placed = placed;
        const auto& devices = placed->devices;
        if (devices.empty()) {
            showEmpty(
                "There are no ceilings for this",
                "On the machine that measured it, <code>opscope roofline</code> adds them to the "
                "database.<br>Imported results and checks have none.");
            return;
        }
        if (std::ranges::count(devices, m_device) == 0) {
            m_device = devices.back();
        }
        std::vector<std::string> names;
        std::ranges::transform(devices, std::back_inserter(names), deviceText);
        m_devices->setItems(names, std::ranges::find(devices, m_device) - devices.begin());
        m_findings->setSections({{"", {Bullets{rooflineFindings(placed->rows)}}}});
        const TableSource source = hiding(rooflineTable(placed->rows), {"Device"});
        std::vector<size_t> rows = allRows(source);
        std::erase_if(rows, [&](size_t row) { return placed->rows[row].device != m_device; });
        m_table->setContent({source, placed, std::move(rows)}, "Nothing passes the filter.");
        showContent();
    }

    void showSelection() override {
        const auto& rows = m_placed->rows;
        const Selection& selection = workspace().selection();
        const auto found = std::ranges::find_if(rows, [&](const RooflineRow& row) {
            return row.device == m_device &&
                   (row.loop ? row.loop == selection.loop
                             : m_placed->last.results[*row.result].key == selection.result);
        });
        const bool isMarked = found != rows.end();
        m_table->mark(isMarked ? std::optional<size_t>(found - rows.begin()) : std::nullopt);
        m_chart->setChart(
            rooflineChart(*m_placed->roofline.of(m_device), m_device, rows,
                          isMarked ? &*found : nullptr),
            "Nothing here has a count of FLOPs. Cases that are rated in bytes are in the table.");
    }

    void choose(int item) {
        m_device = m_placed->devices[item];
        showPlaced(m_placed);
        showSelection();
    }

    std::shared_ptr<const Placed> m_placed;
    DeviceKey m_device;
    Chooser* m_devices =
        new Chooser("The device whose ceilings are drawn", [this](int item) { choose(item); });
    TextView* m_findings = new TextView;
    ChartView* m_chart = new ChartView;
    TableView* m_table = new TableView;
};

} // namespace

Page* makeRooflinePage(Workspace& workspace) { return new RooflinePage(workspace); }

} // namespace opscope
