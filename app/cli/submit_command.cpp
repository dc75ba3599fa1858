#include "app/cli/commands.h"
#include "app/cli/compare_options.h"
#include "app/cli/messages.h"
#include "app/cli/values.h"
#include "app/report/machines.h"
#include "app/report/text.h"
#include "collector/fleet/merge.h"
#include "collector/fleet/submission.h"
#include "collector/worker/interruption.h"
#include "collector/worker/subprocess.h"
#include "db/analysis/shards.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <ostream>
#include <utility>

namespace opscope {
namespace {

namespace fs = std::filesystem;

// Slurm's default limit on an array's indices.
constexpr int mostShards = 1000;

/// The words that give these options the values that they have.
std::vector<std::string> wordsOf(const std::vector<Option>& options) {
    std::vector<std::string> words;
    for (const Option& option : options) {
        const auto name = option.names.substr(option.names.rfind(',') + 1);
        const auto add = [&](const std::string& value) {
            if (!value.empty()) {
                words.push_back(name.starts_with('-') ? std::string(name).append("=").append(value)
                                                      : value);
            }
        };
        if (auto* const* flag = std::get_if<bool*>(&option.target)) {
            words.insert(words.end(), **flag ? 1 : 0, name);
        } else if (auto* const* text = std::get_if<std::string*>(&option.target)) {
            add(**text);
        } else {
            std::ranges::for_each(*std::get<std::vector<std::string>*>(option.target), add);
        }
    }
    return words;
}

/// The whole of each target where its shards were joined, and else the shards that there are.
std::vector<int64_t> comparisonsOf(const Submission& submission, const Store& store) {
    std::map<int64_t, RunHeader> runs;
    for (RunHeader& run : store.runs()) {
        runs[run.id] = std::move(run);
    }
    const auto comparisons = store.comparisons();
    std::vector<int64_t> ids;
    for (size_t target = 0; target < submission.request().targets.size(); ++target) {
        const size_t first = ids.size();
        for (const ComparisonHeader& comparison : comparisons) {
            const RunHeader& after = runs[comparison.afterRun];
            if (comparison.paired && shardSetOf(after) == submission.shardSet(target)) {
                ids.resize(shardsOf(after).empty() ? ids.size() : first);
                ids.push_back(comparison.id);
            }
        }
    }
    return ids;
}

class SubmitCommand : public Command {
public:
    std::string name() const override { return "submit"; }
    std::string description() const override {
        return "Run a comparison as Slurm job arrays over nodes or partitions, and merge it";
    }
    std::vector<Option> options() override {
        constexpr auto list = Option::Values::CommaSeparated;
        auto all = m_compare.optionsWith(
            {{"--partition,--partitions", "P,P", "Run the whole comparison in each", &m_partitions,
              list},
             {"--nodes", "NAME,NAME", "Run the whole comparison on each", &m_nodes, list},
             {"--shards", "N", "Split each into this many tasks (default: 1)", &m_shards},
             {"--sbatch", "OPTION", "For sbatch, such as --sbatch=--gres=gpu:1", &m_sbatch},
             {"--dir", "DIR", "A new folder that the nodes share (default: opscope-jobs-N)",
              &m_folder},
             {"--no-wait", "", "Return once the jobs are submitted", &m_returnsAtOnce},
             {"--collect", "DIR", "Wait for an earlier submission, and merge it", &m_collect},
             {"--rerun", "DIR", "The same, after submitting its failed tasks again", &m_rerun}});
        // Each task has its own.
        std::erase_if(all, [](const Option& option) {
            return option.names == "--shard" || option.names == "--shard-set" ||
                   option.names == "--resume";
        });
        return all;
    }

    ExitStatus run(const Context& context) override {
        const bool isNew = m_collect.empty() && m_rerun.empty();
        if (isNew == m_compare.before.name.empty() || (!m_collect.empty() && !m_rerun.empty())) {
            throw InputError("submit needs BEFORE and AFTER, or --collect DIR, or --rerun DIR");
        }
        if (m_collect.empty() && runProgram({{"sbatch", "--usage"}}).status == Ended::notStarted) {
            throw MeasureError(
                "there is no sbatch here; submit from a login node of a Slurm cluster, "
                "or use compare --shard I/N and merge");
        }
        m_folder = isNew ? (m_folder.empty() ? freeFolder() : m_folder) : m_collect + m_rerun;
        Submission submission = isNew ? Submission(m_folder, request()) : Submission(m_folder);
        try {
            const InterruptionScope scope;
            if (m_collect.empty()) {
                await(submission);
                const auto jobs = submission.submitMissing();
                if (!jobs.empty()) {
                    tellUser(fmt::format("submitted as job {}; the files are in {}",
                                         shellLine(jobs), m_folder));
                }
                if (m_returnsAtOnce && !jobs.empty()) {
                    return exitDone;
                }
            }
            await(submission);
        } catch (const Interrupted&) {
            throw MeasureError("stopped waiting; the jobs go on, and opscope submit --collect " +
                               shellWord(m_folder) + " merges them");
        }
        return collect(submission, context);
    }

private:
    static std::string freeFolder() {
        int number = 1;
        while (fs::exists(fmt::format("opscope-jobs-{}", number))) {
            ++number;
        }
        return fmt::format("opscope-jobs-{}", number);
    }

    std::vector<Target> targets() const {
        std::vector<Target> all;
        const auto add = [&](const std::string& name, const std::string& option) {
            const bool isPlain = std::ranges::all_of(name, [](unsigned char c) {
                return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
            });
            if (name.empty() || !isPlain || std::ranges::count(all, name, &Target::name) > 0) {
                throw InputError("'" + name + "': name each node or partition once, and in full");
            }
            all.push_back({name, m_sbatch});
            all.back().options.insert(all.back().options.end(), option.empty() ? 0 : 1, option);
        };
        if (!m_nodes.empty() && m_partitions.size() > 1) {
            throw InputError("--nodes goes with one --partition at most");
        }
        for (const auto& node : m_nodes) {
            add(node, "--nodelist=" + node);
            for (const auto& partition : m_partitions) {
                all.back().options.push_back("--partition=" + partition);
            }
        }
        for (size_t i = 0; m_nodes.empty() && i < m_partitions.size(); ++i) {
            add(m_partitions[i], "--partition=" + m_partitions[i]);
        }
        if (all.empty()) {
            add("default", "");
        }
        return all;
    }

    SubmissionRequest request() const {
        SubmissionRequest made{{fs::canonical("/proc/self/exe"), "compare"}};
        made.targets = targets();
        made.shards = m_shards.empty() ? 1 : parseCount("--shards", m_shards, mostShards);
        made.failOver = m_compare.failOver;
        if (m_compare.confirms && made.shards > 1) {
            throw InputError("--confirm runs the whole model, and cannot be split into --shards");
        }
        m_compare.validate();
        // The gate applies to the merged whole, so that a task fails only if it cannot measure.
        CompareOptions passed = m_compare;
        passed.tolerance = fmt::format("{:g}", 100 * m_compare.thresholds().tolerance);
        passed.failOver.clear();
        std::ranges::move(wordsOf(passed.optionsWith({})), std::back_inserter(made.command));
        return made;
    }

    static void await(const Submission& submission) {
        size_t told = 0;
        submission.await([&](size_t left) {
            if (std::exchange(told, left) != left) {
                tellUser("waiting for " + countText(left, "task"));
            }
        });
    }

    ExitStatus collect(const Submission& submission, const Context& context) const {
        std::vector<fs::path> files;
        const auto tasks = submission.tasks();
        for (const SlurmTask& task : tasks) {
            if (task.failure.empty()) {
                files.push_back(task.results);
            } else {
                tellUser(fmt::format("{} failed ({}); see {}", task.name, task.failure,
                                     task.log.string()));
            }
        }
        ExitStatus status = exitDone;
        if (!files.empty()) {
            mergeDatabases(context.database, files);
            status = report(submission, context);
        }
        if (files.size() < tasks.size()) {
            tellUser(fmt::format("{} of {} failed; opscope submit --rerun {} runs them again",
                                 tasks.size() - files.size(), countText(tasks.size(), "task"),
                                 shellWord(m_folder)));
            return status == exitGateFailed ? status : exitCouldNotMeasure;
        }
        return status;
    }

    static ExitStatus report(const Submission& submission, const Context& context) {
        const Store store(context.database, Store::Access::Read);
        const auto ids = comparisonsOf(submission, store);
        if (ids.size() == 1) {
            writeComparison(context.output, store.comparison(ids.front()));
        } else {
            writeMachines(context.output, readMachines(store, ids));
        }
        context.output.stream.flush();
        ExitStatus worst = exitDone;
        const auto limit = parsePercent("--fail-over", submission.request().failOver);
        for (size_t i = 0; limit && i < ids.size(); ++i) {
            const Comparison comparison = store.comparison(ids[i], Store::Samples::Skip);
            const auto status =
                applyGate(comparison, *limit, fmt::format("comparison {}: ", ids[i]));
            worst = worst == exitGateFailed || status == exitDone ? worst : status;
        }
        return worst;
    }

    CompareOptions m_compare;
    std::vector<std::string> m_partitions;
    std::vector<std::string> m_nodes;
    std::string m_shards;
    std::vector<std::string> m_sbatch;
    std::string m_folder;
    bool m_returnsAtOnce = false;
    std::string m_collect;
    std::string m_rerun;
};

} // namespace

std::unique_ptr<Command> makeSubmitCommand() { return std::make_unique<SubmitCommand>(); }

} // namespace opscope
