#include "app/cli/commands.h"
#include "app/cli/measuring.h"
#include "app/cli/select_options.h"
#include "app/cli/values.h"
#include "app/report/profile_document.h"
#include "collector/sampling/profile.h"
#include "collector/timing/station.h"
#include "collector/tuning/ceilings.h"
#include "db/store/store.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <limits>

namespace opscope {
namespace {

constexpr int highestRate = 20'000;

/// 1, 2, 4 and so on, up to one per fast core.
std::vector<int> defaultSweep(const Plan& plan) {
    const int most = defaultThreads(plan, Topology());
    std::vector<int> counts;
    for (int count = 1; count < most; count *= 2) {
        counts.push_back(count);
    }
    counts.push_back(most);
    return counts;
}

bool canBeProfiled(const Result& result) {
    return result.key.backend == "cpu" && result.status == Status::Ok && result.timeUs &&
           result.repetitions;
}

ExitStatus report(const Context& context, const Troubles& troubles) {
    context.output.stream.flush();
    std::ranges::for_each(troubles, tellUser);
    return troubles.empty() ? exitDone : exitCouldNotMeasure;
}

ExitStatus report(const Context& context, Run& stored, const Troubles& troubles) {
    addCeilings(stored, context.database, troubles.empty() ? Probing::IfMissing : Probing::Never);
    writeRuns(context.output, {&stored, 1});
    return report(context, troubles);
}

class ProfileCommand : public Command {
public:
    std::string name() const override { return "profile"; }
    std::string description() const override {
        return "Find the loops that take the time, of cases or of the program after --";
    }
    bool takesProgram() const override { return true; }
    std::vector<Option> options() override {
        return m_select.optionsAfter(
            {{"build", "BUILD", "builtin (default), a ggml folder or archive, or a plugin",
              &m_build},
             {"--slower", "", "Explain the slower cases of the newest comparison", &m_slower},
             {"--comparison", "ID", "The same, of this comparison", &m_comparison},
             {"--duration", "T", "Sample each case this long at each thread count", &m_duration},
             {"--from", "T", "Leave out a program's time before this", &m_from},
             {"--to", "T", "Leave out a program's time after this", &m_to},
             {"--phase", "REGEX", "Keep the time from the first to the last function that matches",
              &m_phase},
             {"--no-count", "", "Skip the second pass, which counts FLOP", &m_noCount},
             {"--sampler", "perf|timers", "Default: perf events where they are allowed",
              &m_sampler},
             {"--rate", "HZ", "Samples a second of each thread (default: 997)", &m_rate}});
    }

    ExitStatus run(const Context& context) override {
        if (!context.program.empty()) {
            refuse({"build", "--slower", "--comparison", "--duration", "--suite", "--case",
                    "--model", "-o,--ops", "-p,--params", "-b,--backend", "--cache", "--weights",
                    "--shard", "--resume"},
                   "is for cases, and not for a program");
            return profileOfProgram(context);
        }
        refuse({"--from", "--to", "--phase"}, "is for a program; name one after --");
        if (m_slower || !m_comparison.empty()) {
            refuse({"build", "--cache", "--weights", "--cpus"}, "is set by the comparison");
            return profileOfComparison(context);
        }
        return profileOfCases(context);
    }

private:
    void refuse(std::initializer_list<std::string_view> names, std::string_view why) {
        for (const Option& option : options()) {
            const bool isGiven = std::visit(
                []<class Value>(const Value* value) { return *value != Value{}; }, option.target);
            if (isGiven && std::ranges::find(names, option.names) != names.end()) {
                throw InputError(
                    fmt::format("{} {}", option.names == "build" ? "BUILD" : option.names, why));
            }
        }
    }

    ProfileOptions profileOptions() const {
        ProfileOptions options{
            .counts = !m_noCount,
            .secondsPerCase = parseSeconds("--duration", m_duration),
            .fromSeconds = parseSeconds("--from", m_from == "0" || m_from == "0s" ? "" : m_from),
            .toSeconds = parseSeconds("--to", m_to)};
        options.phase = m_phase;
        options.announce = tellUser;
        if (options.toSeconds && options.fromSeconds >= options.toSeconds) {
            throw InputError(fmt::format("--from {} is not before --to {}", m_from, m_to));
        }
        if (!m_sampler.empty()) {
            options.method = parseChoice("--sampler", m_sampler, "perf", "timers")
                                 ? SamplingMethod::PerfEvents
                                 : SamplingMethod::Timers;
        }
        if (!m_rate.empty()) {
            options.rate = parseCount("--rate", m_rate, highestRate);
        }
        return options;
    }

    ExitStatus profileOfProgram(const Context& context) const {
        const auto options = profileOptions();
        Plan plan = m_select.plan({});
        const bool takesThreads = std::ranges::any_of(context.program, [](const std::string& word) {
            return word.find("{threads}") != std::string::npos;
        });
        if (plan.threads.empty() && takesThreads) {
            plan.threads = defaultSweep(plan);
        }
        // A database that cannot be written should be known before a long run, and not after it.
        Store store(context.database, Store::Access::Write);
        Run run;
        const auto troubles = profileProgram(context.program, plan, options, run);
        run.label = m_select.side("builtin").label;
        if (run.label == "builtin") {
            run.label = std::filesystem::path(context.program.front()).filename();
        }
        store.add({&run, 1});
        return report(context, run, troubles);
    }

    ExitStatus profileOfCases(const Context& context) const {
        const auto options = profileOptions();
        const std::string build = m_build.empty() ? "builtin" : m_build;
        Plan plan = m_select.plan({build});
        plan.sides = {m_select.side(build)};
        if (plan.backends != std::vector<std::string>{"cpu"}) {
            throw InputError("--backend: profile samples the CPU; opscope run times other devices");
        }
        if (plan.threads.empty()) {
            plan.threads = defaultSweep(plan);
        }
        auto timed = measure(collectRun, plan, context);
        Run& run = timed.record;
        std::vector<size_t> results;
        for (size_t i = 0; !timed.wasInterrupted && i < run.results.size(); ++i) {
            if (canBeProfiled(run.results[i])) {
                results.push_back(i);
            }
        }
        Troubles troubles{"no case was profiled"};
        if (!results.empty()) {
            troubles = profileResults(plan, results, options, run);
            Store(context.database, Store::Access::Write).update(run, {});
        }
        return report(context, run, troubles);
    }

    Comparison storedComparison(const std::filesystem::path& database) const {
        const Store store(database, Store::Access::Read);
        if (!m_comparison.empty()) {
            return store.comparison(
                parseCount("--comparison", m_comparison, std::numeric_limits<int>::max()));
        }
        if (store.comparisons().empty()) {
            throw InputError("--slower: nothing has been compared yet; start with opscope compare");
        }
        return store.comparison(store.comparisons().back().id);
    }

    ExitStatus profileOfComparison(const Context& context) const {
        const auto options = profileOptions();
        Comparison comparison = storedComparison(context.database);
        const std::array plans{planOfStoredRun(comparison.before),
                               planOfStoredRun(comparison.after)};
        m_select.narrow(comparison);
        std::vector<size_t> cases;
        std::array<std::vector<size_t>, 2> results;
        for (size_t i = 0; i < comparison.cases.size(); ++i) {
            const CaseVerdict& verdict = comparison.cases[i];
            if (verdict.verdict == Verdict::Slower &&
                canBeProfiled(comparison.before.results[verdict.before]) &&
                canBeProfiled(comparison.after.results[verdict.after])) {
                cases.push_back(i);
                results[0].push_back(verdict.before);
                results[1].push_back(verdict.after);
            }
        }
        if (cases.empty()) {
            throw InputError(fmt::format("comparison {} has no such case that is slower on the CPU",
                                         comparison.id));
        }
        Store store(context.database, Store::Access::Write);
        Troubles troubles;
        for (size_t side = 0; side < plans.size() && troubles.empty(); ++side) {
            Run& run = side == 0 ? comparison.before : comparison.after;
            troubles = profileResults(plans[side], results[side], options, run);
            store.update(run, {});
        }
        writeDocument(context.output,
                      profileDiffDocument(comparison, cases,
                                          context.output.all ? Length::Full : Length::Long));
        return report(context, troubles);
    }

    std::string m_build;
    bool m_slower = false;
    std::string m_comparison;
    std::string m_duration;
    std::string m_from;
    std::string m_to;
    std::string m_phase;
    bool m_noCount = false;
    std::string m_sampler;
    std::string m_rate;
    SelectOptions m_select;
};

} // namespace

std::unique_ptr<Command> makeProfileCommand() { return std::make_unique<ProfileCommand>(); }

} // namespace opscope
