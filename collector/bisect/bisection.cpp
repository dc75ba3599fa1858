#include "collector/bisect/bisection.h"

#include "collector/timing/revision.h"
#include "collector/timing/station.h"
#include "collector/worker/files.h"
#include "db/analysis/impact.h"
#include "db/analysis/summary.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <set>
#include <sstream>

namespace opscope {
namespace {

namespace fs = std::filesystem;
using Outcome = Trial::Outcome;

constexpr size_t shownHash = 9;

/// The case that the bad commit broke, or else the one whose slowdown is the clearest or, in a
/// model, the costliest.
const CaseVerdict* worstOf(const Comparison& comparison) {
    const bool isModel = !impactsOf(comparison).empty();
    const CaseVerdict* worst = nullptr;
    for (const size_t index : summarise(comparison).order) {
        const CaseVerdict& verdict = comparison.cases[index];
        if (verdict.verdict == Verdict::Failed &&
            comparison.before.results[verdict.before].status == Status::Ok) {
            return &verdict;
        }
        if (verdict.verdict == Verdict::Slower &&
            (worst == nullptr || (!isModel && verdict.interval->low > worst->interval->low))) {
            worst = &verdict;
        }
    }
    return worst;
}

std::optional<CaseVerdict> verdictOn(const ResultKey& key, const Comparison& comparison) {
    const auto found = std::ranges::find(comparison.cases, key, [&](const CaseVerdict& verdict) {
        return comparison.after.results[verdict.after].key;
    });
    return found == comparison.cases.end() ? std::nullopt : std::optional(*found);
}

class Bisection {
public:
    Bisection(Workshop& workshop, const BisectionRequest& request, const Teller& tell)
        : m_workshop(workshop), m_request(request), m_tell(tell),
          m_goods{resolve("--good", request.good)}, m_bad(resolve("--bad", request.bad)),
          m_unfinished(workshop.folder() / (m_goods[0] + "-" + m_bad + ".unfinished")) {
        if (m_goods[0] == m_bad ||
            runGit(workshop.repository(), {"merge-base", "--is-ancestor", m_goods[0], m_bad})
                    .status != 0) {
            throw InputError(fmt::format("--good {} must be an ancestor of --bad {}", request.good,
                                         request.bad));
        }
    }

    BisectionReport run() {
        m_outcomesByBuild[buildEnd("--good", m_goods[0]).hash] = Outcome::Good;
        m_outcomesByBuild[buildEnd("--bad", m_bad).hash] = Outcome::Bad;
        m_plan = m_request.planFor({sideOf(m_goods[0]), sideOf(m_bad)});
        // Stored comparisons give the same verdicts again at no cost, and so the same path.
        if (fs::exists(m_unfinished)) {
            m_tell("continuing from what was built and measured before");
            m_plan.resume = true;
        }
        replaceFile(m_unfinished, "");
        chooseCase();
        for (size_t skipsInARow = 0; const auto commit = nextCommit(skipsInARow);) {
            const Trial& trial = m_report.trials.emplace_back(tryCommit(*commit));
            skipsInARow = trial.outcome == Outcome::Skipped ? skipsInARow + 1 : 0;
            take(trial);
        }
        prove();
        fs::remove(m_unfinished);
        return std::move(m_report);
    }

private:
    std::string resolve(const std::string& option, const std::string& revision) const {
        const auto found =
            runGit(m_workshop.repository(), {"rev-parse", "--verify", "--quiet", "--end-of-options",
                                             revision + "^{commit}"});
        if (found.status != 0) {
            throw InputError(
                fmt::format("{} {}: the repository has no such commit", option, revision));
        }
        return lastLineOf(found.out);
    }

    Commit describe(const std::string& hash) const {
        return {hash, askGit(m_workshop.repository(),
                             {"log", "-1", "--no-show-signature", "--format=%s", hash})};
    }

    Product buildEnd(const std::string& option, const std::string& commit) {
        auto product = m_workshop.build(commit);
        if (product.path.empty()) {
            // The command is the likelier culprit, and may work once its tools are installed.
            throw InputError(fmt::format("the {} commit does not build: {}; see {}", option,
                                         product.failure, m_workshop.forget(commit).string()));
        }
        return product;
    }

    Side sideOf(const std::string& commit) {
        Side side{resolveBuild(m_workshop.build(commit).path)};
        side.label = commit.substr(0, shownHash);
        side.facts = factsOfRevision(m_workshop.repository(), commit);
        return side;
    }

    void chooseCase() {
        const Comparison ends = m_request.compare(m_plan);
        const CaseVerdict* worst = worstOf(ends);
        if (worst == nullptr) {
            fs::remove(m_unfinished);
            throw MeasureError(fmt::format("no selected case is slower at {} than at {} ({}); see "
                                           "opscope show --comparison {}",
                                           m_request.bad, m_request.good, summarise(ends).headline,
                                           ends.id));
        }
        m_report.key = ends.after.results[worst->after].key;
        m_report.overall = *worst;
        m_tell(worst->ratio ? fmt::format("following a slowdown of {:.1f}% in {}",
                                          100 * (*worst->ratio - 1), m_report.key.caseText)
                            : "following the failure of " + m_report.key.caseText);
    }

    /// The commits that may still be the first bad one.
    std::vector<std::string> candidates(const std::string& order) const {
        std::vector<std::string> arguments{"rev-list", order, m_bad, "--not"};
        arguments.insert(arguments.end(), m_goods.begin(), m_goods.end());
        std::istringstream lines(askGit(m_workshop.repository(), arguments));
        std::vector<std::string> commits;
        for (std::string line; std::getline(lines, line);) {
            commits.push_back(line.substr(0, line.find(' ')));
        }
        return commits;
    }

    /// The one that halves the rest best. Commits that do not build come in stretches, so each
    /// further skip steps further aside.
    std::optional<std::string> nextCommit(size_t skipsInARow) const {
        auto commits = candidates("--bisect-all");
        std::erase_if(commits,
                      [&](auto& each) { return each == m_bad || m_skipped.contains(each); });
        if (commits.empty()) {
            return std::nullopt;
        }
        return commits[std::min(skipsInARow * skipsInARow, commits.size() / 2)];
    }

    /// Half of the whole slowdown parts good from bad.
    double threshold() const { return std::sqrt(m_report.overall.ratio.value_or(1)); }

    Plan planForOneCase(const std::string& commit) {
        Plan plan = m_plan;
        plan.sides[1] = sideOf(commit);
        plan.cases = {parseCase(m_report.key.caseText)};
        plan.unknownCases.clear();
        plan.workloads.clear();
        plan.backends = {m_report.key.backend};
        plan.threads.assign(m_report.key.threads ? 1 : 0, m_report.key.threads.value_or(0));
        if (m_report.overall.ratio) {
            plan.gate = plan.tolerance = threshold() - 1;
        }
        return plan;
    }

    Trial tryCommit(const std::string& commit) {
        Trial trial{describe(commit)};
        const Product product = m_workshop.build(commit);
        if (product.path.empty()) {
            trial.note = fmt::format("it does not build; see {}", product.log.string());
        } else if (m_outcomesByBuild.contains(product.hash)) {
            trial.outcome = m_outcomesByBuild[product.hash];
            trial.note = "its libraries are those of a commit that was judged";
        } else {
            measure(trial);
            m_outcomesByBuild[product.hash] = trial.outcome;
        }
        return trial;
    }

    void measure(Trial& trial) {
        const Plan plan = planForOneCase(trial.commit.hash);
        try {
            probe(plan.sides[1], m_report.key.backend);
        } catch (const std::runtime_error& error) {
            trial.note = std::string("its build does not load: ") + error.what();
            return;
        }
        const Comparison comparison = m_request.compare(plan);
        trial.comparison = comparison.id;
        const auto verdict = verdictOn(m_report.key, comparison);
        if (!verdict || (!verdict->ratio && verdict->verdict != Verdict::Failed)) {
            trial.note = "nothing was measured";
            return;
        }
        trial.ratio = verdict->ratio;
        trial.interval = verdict->interval;
        if (m_report.overall.verdict == Verdict::Failed) {
            trial.outcome = verdict->verdict == Verdict::Failed ? Outcome::Bad : Outcome::Good;
        } else if (verdict->verdict == Verdict::Failed) {
            trial.note = verdict->reason;
        } else {
            trial.outcome = *verdict->ratio > threshold() ? Outcome::Bad : Outcome::Good;
            const auto& interval = verdict->interval;
            if (!interval || (interval->low < threshold() && interval->high > threshold())) {
                trial.note = "not certain: the interval holds half of the slowdown";
            }
        }
    }

    void take(const Trial& trial) {
        const auto& hash = trial.commit.hash;
        if (trial.outcome == Outcome::Bad) {
            m_bad = hash;
        } else if (trial.outcome == Outcome::Good) {
            m_goods.push_back(hash);
        } else {
            m_skipped.insert(hash);
        }
        m_tell(fmt::format("{} is {}{}", hash.substr(0, shownHash), nameOf(trial.outcome),
                           trial.note.empty() ? "" : "; " + trial.note));
    }

    /// A fresh comparison across the suspects alone, which a wrong turn would not survive.
    void prove() {
        auto suspects = candidates("--topo-order");
        std::ranges::reverse(suspects);
        std::ranges::transform(suspects, std::back_inserter(m_report.suspects),
                               [&](const std::string& hash) { return describe(hash); });
        const auto parent = runGit(m_workshop.repository(), {"rev-parse", suspects.front() + "^"});
        const bool builds =
            parent.status == 0 && !m_workshop.build(lastLineOf(parent.out)).path.empty();
        Plan plan = m_request.planFor(
            {sideOf(builds ? lastLineOf(parent.out) : m_goods.back()), sideOf(m_bad)});
        plan.resume = m_plan.resume;
        m_report.proof = m_request.compare(plan);
        m_report.provenVerdict = verdictOn(m_report.key, m_report.proof);
    }

    Workshop& m_workshop;
    const BisectionRequest& m_request;
    const Teller& m_tell;
    std::vector<std::string> m_goods; ///< The user's first.
    std::string m_bad;                ///< The earliest so far.
    fs::path m_unfinished;
    std::set<std::string> m_skipped;
    std::map<std::string, Outcome> m_outcomesByBuild;
    Plan m_plan;
    BisectionReport m_report;
};

} // namespace

BisectionReport bisect(Workshop& workshop, const BisectionRequest& request, const Teller& tell) {
    return Bisection(workshop, request, tell).run();
}

} // namespace opscope
