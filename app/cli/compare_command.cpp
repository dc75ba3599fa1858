#include "app/cli/commands.h"
#include "app/cli/measuring.h"
#include "app/cli/read_comparison.h"
#include "app/cli/select_options.h"
#include "app/cli/values.h"
#include "db/analysis/gate.h"
#include "kernels/cases/error.h"
#include "kernels/plugin/backend_name.h"

#include <fmt/core.h>
#include <ostream>

namespace opscope {
namespace {

struct SideOptions {
    std::string word; ///< before or after
    std::string name;
    std::vector<std::string> environment;
    std::string backend;

    Side resolve(const SelectOptions& select) const {
        auto side = select.side(name);
        for (const auto& setting : environment) {
            if (setting.find('=') == std::string::npos || setting.starts_with('=')) {
                throw InputError(fmt::format("--{}-env {}: give NAME=VALUE", word, setting));
            }
        }
        side.environment = environment;
        side.backend = canonicalBackend(backend);
        return side;
    }
};

class CompareCommand : public Command {
public:
    std::string name() const override { return "compare"; }
    std::string description() const override {
        return "Give a verdict per case on two builds, result files or stored runs";
    }
    std::vector<Option> options() override {
        return m_select.optionsAfter(
            {{"before", "BEFORE", "builtin, a ggml folder or archive, a plugin, a file or a run",
              &m_before.name},
             {"after", "AFTER", "The same", &m_after.name},
             {"--before-env", "K=V", "Set for that side only", &m_before.environment},
             {"--after-env", "K=V", "Set for that side only", &m_after.environment},
             {"--before-backend", "B", "That side's backend", &m_before.backend},
             {"--after-backend", "B", "That side's backend", &m_after.backend},
             {"--tolerance", "PERCENT", "What counts as the same (default: 3)", &m_tolerance},
             {"--fail-over", "PERCENT", "Exit 1 if a case is over this much slower, or broke",
              &m_failOver}});
    }

    ExitStatus run(const Context& context) override {
        if (m_before.name.empty()) {
            throw InputError("compare needs BEFORE and AFTER; see opscope compare --help");
        }
        Thresholds thresholds{.gate = parsePercent("--fail-over", m_failOver)};
        const double tolerance =
            parsePercent("--tolerance", m_tolerance).value_or(thresholds.tolerance);
        thresholds.tolerance = std::min(tolerance, thresholds.gate.value_or(tolerance));

        Collected<Comparison> collected;
        if (namesBuild(m_before.name) || namesBuild(m_after.name)) {
            collected = measure(collectComparison, planWith(thresholds), context);
        } else {
            collected.record =
                readComparison(m_before.name, m_after.name, context.database, thresholds);
            m_select.narrow(collected.record);
        }
        writeComparison(context.output, collected.record);
        if (thresholds.gate) {
            const auto gate = checkGate(collected.record, *thresholds.gate);
            context.output.stream.flush();
            tellUser(gate.reason);
            if (gate.outcome != Gate::Outcome::Passed) {
                return gate.outcome == Gate::Outcome::Failed ? exitGateFailed : exitCouldNotMeasure;
            }
        }
        return collected.wasInterrupted ? exitCouldNotMeasure : exitDone;
    }

private:
    Plan planWith(const Thresholds& thresholds) const {
        if (m_after.name.empty()) {
            throw InputError(fmt::format("name a second build to compare {} with", m_before.name));
        }
        auto plan = m_select.plan({m_before.name, m_after.name});
        plan.tolerance = thresholds.tolerance;
        plan.gate = thresholds.gate;
        plan.sides = {m_before.resolve(m_select), m_after.resolve(m_select)};
        if (plan.backends.size() > 1 && !(m_before.backend + m_after.backend).empty()) {
            throw InputError("give --before-backend and --after-backend, or several --backend "
                             "values, but not both");
        }
        if (plan.sides[0].label == plan.sides[1].label) {
            plan.sides[0].label += " (before)";
            plan.sides[1].label += " (after)";
        }
        return plan;
    }

    SideOptions m_before{"before"};
    SideOptions m_after{"after"};
    std::string m_tolerance;
    std::string m_failOver;
    SelectOptions m_select;
};

} // namespace

std::unique_ptr<Command> makeCompareCommand() { return std::make_unique<CompareCommand>(); }

} // namespace opscope
