#include "app/cli/commands.h"
#include "app/cli/messages.h"
#include "app/cli/select_options.h"
#include "app/cli/values.h"
#include "app/report/bisection.h"
#include "collector/bisect/bisection.h"
#include "collector/timing/collect.h"
#include "collector/worker/interruption.h"
#include "kernels/cases/error.h"

namespace opscope {
namespace {

class BisectCommand : public Command {
public:
    std::string name() const override { return "bisect"; }
    std::string description() const override {
        return "Find the commit that made a case slower, or broke it";
    }
    std::vector<Option> options() override {
        return m_select.optionsAfter(
            {{"--repo", "DIR", "The repository (default: this one); its checkout is left alone",
              &m_repository},
             {"--good", "REV", "A commit that is fast", &m_good},
             {"--bad", "REV", "A later one that is slow (default: HEAD)", &m_bad},
             {"--build", "CMD", "A shell command that builds, at the top of a worktree",
              &m_command},
             {"--product", "PATH",
              "The ggml folder or the plugin that it makes there (default: look)", &m_product},
             {"--work-dir", "DIR",
              "For the worktree and the builds (default: ~/.cache/opscope/bisect)", &m_folder},
             {"--tolerance", "PERCENT", "What counts as the same (default: 3)", &m_tolerance}});
    }

    ExitStatus run(const Context& context) override {
        if (m_good.empty() || m_command.empty()) {
            throw InputError("bisect needs --good REV and --build CMD; see opscope bisect --help");
        }
        if (m_product.starts_with('/')) {
            throw InputError("--product " + m_product + ": give its path within the worktree");
        }
        const auto tolerance = parsePercent("--tolerance", m_tolerance);
        // A typing mistake should not wait for two builds.
        m_select.validate();
        BisectionRequest request{m_good, m_bad};
        request.planFor = [&](std::vector<Side> sides) {
            Plan plan = m_select.planFor(std::move(sides));
            plan.tolerance = tolerance.value_or(plan.tolerance);
            return plan;
        };
        request.compare = [&](const Plan& plan) {
            ProgressBar bar;
            auto collected = collectComparison(plan, context.database, std::ref(bar));
            if (collected.wasInterrupted) {
                throw Interrupted();
            }
            return std::move(collected.record);
        };
        Workshop workshop({m_repository, m_command, m_product, m_folder}, tellUser);
        try {
            const InterruptionScope scope;
            const BisectionReport report = bisect(workshop, request, tellUser);
            writeBisection(context.output, report);
            return report.isProven() ? exitDone : exitCouldNotMeasure;
        } catch (const Interrupted&) {
            throw MeasureError("stopped; the same command continues from here");
        }
    }

private:
    std::string m_repository = ".";
    std::string m_good;
    std::string m_bad = "HEAD";
    std::string m_command;
    std::string m_product;
    std::string m_folder;
    std::string m_tolerance;
    SelectOptions m_select;
};

} // namespace

std::unique_ptr<Command> makeBisectCommand() { return std::make_unique<BisectCommand>(); }

} // namespace opscope
