#include "app/cli/commands.h"
#include "app/cli/messages.h"
#include "app/cli/stored.h"
#include "app/report/roofline.h"
#include "collector/tuning/ceilings.h"
#include "kernels/cases/error.h"

namespace opscope {
namespace {

class RooflineCommand : public Command {
public:
    std::string name() const override { return "roofline"; }
    std::string description() const override {
        return "Show how close a stored run or comparison comes to the device's ceilings";
    }
    std::vector<Option> options() override {
        return {
            {"run", "RUN", "Its id or label (default: the newest run or comparison)", &m_run},
            {"--comparison", "ID", "Show this comparison", &m_comparison},
            {"--measure", "", "Measure the ceilings again, even if they are known", &m_measures}};
    }

    ExitStatus run(const Context& context) override {
        auto record = findRecord(Store(context.database, Store::Access::Read), m_run, m_comparison);
        auto* comparison = std::get_if<Comparison>(&record);
        Run& last = comparison != nullptr ? comparison->after : std::get<Run>(record);
        if (timedDevices(last).empty()) {
            throw InputError("run " + std::to_string(last.id) +
                             " has no timed case and no counted loop");
        }
        const auto problems =
            addCeilings(last, context.database, m_measures ? Probing::Always : Probing::IfMissing);
        if (comparison != nullptr) {
            addCeilings(comparison->before, context.database, Probing::Never);
            addCeilings(comparison->before, context.database, Probing::IfMissing);
        }
        const auto rows = comparison != nullptr ? rooflineRows(*comparison) : rooflineRows(last);
        if (rows.empty()) {
            throw MeasureError(problems.empty() ? "nothing in it has a count of FLOPs or bytes"
                                                : problems.front());
        }
        for (const std::string& problem : problems) {
            tellUser(problem);
        }
        writeRoofline(context.output, last, rows);
        return exitDone;
    }

private:
    std::string m_run;
    std::string m_comparison;
    bool m_measures = false;
};

} // namespace

std::unique_ptr<Command> makeRooflineCommand() { return std::make_unique<RooflineCommand>(); }

} // namespace opscope
