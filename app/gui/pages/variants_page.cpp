// What `opscope tune` found: a heat map of cases by variants, and one case's standings.

#include "app/gui/pages/pages.h"
#include "app/gui/widgets/table_view.h"
#include "app/gui/widgets/text_view.h"
#include "app/gui/widgets/variant_map.h"
#include "app/report/sections.h"
#include "app/report/text.h"
#include "app/report/variants.h"

#include <QLabel>

namespace opscope {
namespace {

/// The races in which some variant passes the filter.
struct Races {
    ScopePtr scope;
    const Run& run;
    std::vector<Race> shown;
    bool any = false; ///< With or without the filter.

    explicit Races(ScopePtr from)
        : scope(std::move(from)), run(*scope->subject->sides().back()), shown(racesOf(run)),
          any(!shown.empty()) {
        std::erase_if(shown, [&](const Race& race) {
            return std::ranges::none_of(race.standings, [&](const Standing& standing) {
                return scope->passes.back()[standing.result];
            });
        });
    }
};

class VariantsPage : public Page {
public:
    explicit VariantsPage(Workspace& shared) : Page(shared, "Variants") {
        m_map->picked = [this](size_t row, size_t column) {
            const Race& race = m_races->shown[row];
            const auto found = std::ranges::find(race.standings, m_map->grid().columns[column],
                                                 &Standing::variant);
            select(found != race.standings.end() ? *found : race.standings.front());
        };
        m_winners->picked = [this](const TableContent& content, size_t row) {
            if (content.owner == m_races) {
                select(m_races->shown[row].standings.front());
            }
        };
        QWidget* legend = caption("Percent more time than the case's winner, which has a star. "
                                  "The default is framed, and a cross marks a failure.");
        QWidget* upper = line(Qt::Vertical, {{m_findings, 0}, {m_map, 1}, {legend, 0}});
        QWidget* lower = split(Qt::Horizontal, {{m_winners, 62}, {m_standings, 38}});
        setContent(split(Qt::Vertical, {{upper, 66}, {lower, 34}}), m_winners);
    }

private:
    void select(const Standing& standing) {
        workspace().select({m_races->run.results[standing.result].key});
    }

    void showScope(const ScopePtr& scope) override {
        prepare([this, scope]() -> Job::Delivery {
            const auto races = std::make_shared<const Races>(scope);
            return [this, races, grid = variantGrid(races->run, races->shown),
                    findings = variantFindings(races->shown)] { showRaces(races, grid, findings); };
        });
    }

    void showRaces(const std::shared_ptr<const Races>& races, const HeatGrid& grid,
                   const std::vector<std::string>& findings) {
        m_races = races;
        if (!races->any) {
            showEmpty(
                "No variants were raced here",
                "Rank a kernel's variants with <code>opscope tune --backend vulkan</code>, or with "
                "<code>opscope tune PLUGIN</code>, and choose that run above.");
            return;
        }
        m_findings->setSections({{"", {Bullets{findings}}}});
        m_map->setGrid(grid);
        const TableSource source =
            hiding(raceTable(races->run, races->shown), sharedKeyOf(races->run.results).columns);
        m_winners->setContent({source, races, allRows(source)}, "Nothing passes the filter.");
        showContent();
    }

    void showSelection() override {
        const auto& races = m_races->shown;
        if (races.empty()) {
            m_standings->setContent(contentOf(standingsTable(m_races->run, {})), {});
            return;
        }
        const auto placeIn = [&](const Race& race) {
            return std::ranges::find_if(race.standings, [&](const Standing& standing) {
                return m_races->run.results[standing.result].key == workspace().selection().result;
            });
        };
        const auto found = std::ranges::find_if(
            races, [&](const Race& race) { return placeIn(race) != race.standings.end(); });
        const size_t row = found != races.end() ? found - races.begin() : 0;
        m_map->mark(row);
        m_winners->mark(row);
        m_standings->setContent(contentOf(standingsTable(m_races->run, races[row])), {});
        m_standings->mark(found != races.end() ? placeIn(*found) - found->standings.begin() : 0);
    }

    std::shared_ptr<const Races> m_races;
    TextView* m_findings = new TextView;
    VariantMap* m_map = new VariantMap;
    TableView* m_winners = new TableView;
    TableView* m_standings = new TableView;
};

} // namespace

Page* makeVariantsPage(Workspace& workspace) { return new VariantsPage(workspace); }

} // namespace opscope
