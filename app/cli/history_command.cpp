#include "app/cli/commands.h"
#include "app/cli/read_comparison.h"
#include "app/cli/select_options.h"
#include "app/cli/values.h"
#include "app/report/history.h"
#include "collector/timing/revision.h"
#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"

namespace opscope {
namespace {

/// Oldest first, through first parents: a merged branch's own commits never were the main line.
std::vector<Revision> mainLineOf(const std::string& repository, const std::string& branch) {
    const auto log = askGit(repository, {"log", "--first-parent", "--reverse",
                                         "--no-show-signature", "--decorate=short",
                                         "--format=%H%n%D%n%s", "--end-of-options", branch, "--"});
    std::vector<Revision> revisions;
    for (std::string_view rest = log; !rest.empty();) {
        Revision& revision = revisions.emplace_back(Revision{std::string(takeLine(rest))});
        for (auto names = takeLine(rest); !names.empty();) {
            constexpr std::string_view mark = "tag: ";
            if (const auto name = takeItem(names); name.starts_with(mark)) {
                revision.tags.emplace_back(name.substr(mark.size()));
            }
        }
        revision.subject = takeLine(rest);
    }
    return revisions;
}

class HistoryCommand : public Command {
public:
    std::string name() const override { return "history"; }
    std::string description() const override {
        return "List the commits at which stored cases became slower or faster";
    }
    std::vector<Option> options() override {
        return m_select.filtersAfter(
            {{"--repo", "DIR", "Take the order of commits from this repository", &m_repository},
             {"--branch", "REV", "Its main line (default: HEAD); other commits are left out",
              &m_branch},
             {"--tolerance", "PERCENT", "Leave out smaller steps (default: 3)", &m_tolerance},
             {"--open", "STEP", "Show this step of the list as a comparison", &m_step}});
    }

    ExitStatus run(const Context& context) override {
        HistoryRequest request;
        request.tolerance = parsePercent("--tolerance", m_tolerance).value_or(request.tolerance);
        if (!m_repository.empty() || !m_branch.empty()) {
            request.mainLine = mainLineOf(m_repository.empty() ? "." : m_repository,
                                          m_branch.empty() ? "HEAD" : m_branch);
        }
        History history = readHistory(Store(context.database, Store::Access::Read), request);
        std::set<std::string> texts;
        for (const Timeline& timeline : history.timelines) {
            texts.insert(timeline.key.caseText);
        }
        history.keep(m_select.keyFilter(texts));
        if (m_step.empty()) {
            writeHistory(context.output, history);
            return exitDone;
        }
        if (history.steps.empty()) {
            throw InputError("--open " + m_step + ": the history has no step");
        }
        const Step& step =
            history.steps[parseCount("--open", m_step, static_cast<int>(history.steps.size())) - 1];
        const auto& points = history.timelines[step.timeline].points;
        auto comparison =
            compareStoredRuns(points[step.change.at - 1].run, points[step.change.at].run,
                              context.database, {request.tolerance});
        m_select.narrow(comparison);
        writeComparison(context.output, comparison);
        return exitDone;
    }

private:
    std::string m_repository;
    std::string m_branch;
    std::string m_tolerance;
    std::string m_step;
    SelectOptions m_select;
};

} // namespace

std::unique_ptr<Command> makeHistoryCommand() { return std::make_unique<HistoryCommand>(); }

} // namespace opscope
