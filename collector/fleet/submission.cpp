#include "collector/fleet/submission.h"

#include "collector/builds/hash.h"
#include "collector/worker/clock.h"
#include "collector/worker/files.h"
#include "collector/worker/interruption.h"
#include "collector/worker/subprocess.h"
#include "db/store/store.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sstream>
#include <unistd.h>

namespace opscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, name, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SubmissionRequest, command, targets, shards, failOver)

namespace {

namespace fs = std::filesystem;

constexpr auto stateFile = "submission.json";
constexpr auto scriptFile = "task.sh";

/// SQLite's locks are unreliable on network file systems, so a task measures on its own node's
/// disk.
std::string scriptFor(const fs::path& folder, const SubmissionRequest& request) {
    return fmt::format(R"sh(#!/bin/sh
# One task of opscope submit. Its arguments are its target's name and its set of shards.
results={0}/$1-$SLURM_ARRAY_TASK_ID.db
echo "task $SLURM_ARRAY_TASK_ID of job $SLURM_ARRAY_JOB_ID, on $SLURMD_NODENAME"
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
trap 'exit 143' TERM
cd {1} || exit
{2} \
    --shard "$SLURM_ARRAY_TASK_ID/{3}" --shard-set "$2" --db "$scratch/task.db" >/dev/null || exit
cp "$scratch/task.db" "$results.part" && mv "$results.part" "$results"
)sh",
                       shellWord(folder.string()), shellWord(fs::current_path().string()),
                       shellLine(request.command), request.shards);
}

std::string failureOf(const SlurmTask& task) {
    if (fs::exists(task.results)) {
        try {
            const Store store(task.results, Store::Access::Read);
            return store.comparisons().empty() ? "its file holds no comparison" : "";
        } catch (const InputError& error) {
            return error.what();
        }
    }
    const auto log = contentOfFile(task.log);
    const auto first = log.substr(0, log.find('\n'));
    if (log.empty()) {
        return "it never started";
    }
    return first + ": " + (lastLineOf(log) == first ? "ended without a word" : lastLineOf(log));
}

bool sharesNodes(const std::string& option) {
    return option == "-s" || option == "--oversubscribe" || option.starts_with("--exclusive");
}

} // namespace

Submission::Submission(const fs::path& folder, SubmissionRequest request)
    : m_id(hashOfText(fmt::format("{} {}", getpid(), nowNs(CLOCK_REALTIME))).substr(0, 8)),
      m_request(std::move(request)) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error || !fs::is_empty(folder)) {
        throw InputError(fmt::format("--dir {}: {}", folder.string(),
                                     error ? error.message()
                                           : "it is not empty; name a new folder, or continue the "
                                             "submission in it with --rerun"));
    }
    m_folder = fs::canonical(folder);
    replaceFile(m_folder / scriptFile, scriptFor(m_folder, m_request));
    save();
}

Submission::Submission(const fs::path& folder) : m_folder(fs::absolute(folder)) {
    try {
        const auto state = nlohmann::json::parse(contentOfFile(folder / stateFile));
        state.at("id").get_to(m_id);
        state.at("request").get_to(m_request);
        state.at("jobs").get_to(m_jobs);
    } catch (const nlohmann::json::exception&) {
        throw InputError(folder.string() +
                         " holds no submission; name the folder that opscope submit made");
    }
}

void Submission::save() const {
    const nlohmann::json state{{"id", m_id}, {"request", m_request}, {"jobs", m_jobs}};
    replaceFile(m_folder / stateFile,
                state.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

std::string Submission::shardSet(size_t target) const {
    return m_request.targets[target].name + "@" + m_id;
}

std::vector<SlurmTask> Submission::tasks() const {
    std::vector<SlurmTask> all;
    for (size_t target = 0; target < m_request.targets.size(); ++target) {
        for (int shard = 1; shard <= m_request.shards; ++shard) {
            const auto name = fmt::format("{}-{}", m_request.targets[target].name, shard);
            all.push_back(
                {name, target, shard, m_folder / (name + ".db"), m_folder / (name + ".log")});
            all.back().failure = failureOf(all.back());
        }
    }
    return all;
}

std::vector<std::string> Submission::submitMissing() {
    std::map<size_t, std::vector<SlurmTask>> missing;
    for (SlurmTask& task : tasks()) {
        if (!task.failure.empty()) {
            missing[task.target].push_back(std::move(task));
        }
    }
    std::vector<std::string> jobs;
    for (const auto& [target, array] : missing) {
        std::string shards;
        for (const SlurmTask& task : array) {
            shards += (shards.empty() ? "" : ",") + std::to_string(task.shard);
            fs::remove(task.log);
        }
        const auto& [name, options] = m_request.targets[target];
        std::vector<std::string> words{"sbatch", "--parsable", "--job-name=opscope", "--nodes=1",
                                       "--ntasks=1"};
        // Timing wants the node to itself, unless the user says otherwise.
        if (std::ranges::none_of(options, sharesNodes)) {
            words.emplace_back("--exclusive");
        }
        words.insert(words.end(), options.begin(), options.end());
        words.insert(words.end(), {"--array=" + shards, "--output=" + name + "-%a.log", scriptFile,
                                   name, shardSet(target)});
        const Ended ended = runProgram({words, m_folder});
        if (ended.status == 0) {
            jobs.push_back(ended.out.substr(0, ended.out.find_first_of(";\n")));
            m_jobs.push_back(jobs.back());
            save();
            continue;
        }
        for (const SlurmTask& task : array) {
            replaceFile(task.log, "it was not submitted\n" + ended.complaint() + "\n");
        }
    }
    return jobs;
}

/// Asking for our jobs by id would fail once Slurm has forgotten them.
size_t Submission::queuedTasks() const {
    constexpr int mostTries = 5;
    for (int tries = 1; !m_jobs.empty(); ++tries) {
        const Ended ended =
            runProgram({{"squeue", "--noheader", "--array", "--all", "--me", "--format=%F"}});
        if (ended.status == 0) {
            std::istringstream jobs(ended.out);
            size_t count = 0;
            for (std::string job; jobs >> job;) {
                count += std::ranges::count(m_jobs, job);
            }
            return count;
        }
        if (tries == mostTries || ended.status == Ended::notStarted) {
            throw MeasureError(ended.complaint());
        }
        poll(nullptr, 0, tries * 1000);
    }
    return 0;
}

void Submission::await(const std::function<void(size_t left)>& listener) const {
    // A controller that serves a whole site must not be asked often.
    constexpr int longestPauseMs = 30'000;
    int pauseMs = 500;
    for (size_t left = queuedTasks(); left > 0; left = queuedTasks()) {
        listener(left);
        poll(nullptr, 0, pauseMs);
        pauseMs = std::min(pauseMs + pauseMs / 8, longestPauseMs);
        throwIfInterrupted();
    }
}

} // namespace opscope
