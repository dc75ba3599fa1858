#pragma once

// A comparison as Slurm job arrays. All its state is in one folder that the nodes share:
//
//   task.sh             what each task runs
//   submission.json     the targets, and the jobs that were submitted
//   TARGET-SHARD.log    what a task printed
//   TARGET-SHARD.db     its results, which appear whole once it is done

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace opscope {

/// Somewhere that gets the whole comparison.
struct Target {
    std::string name;                 ///< For people and for file names.
    std::vector<std::string> options; ///< For sbatch.
};

struct SubmissionRequest {
    /// Run in the current folder, with --shard, --shard-set and --db added.
    std::vector<std::string> command;
    std::vector<Target> targets;
    int shards = 1;
    std::string failOver; ///< Kept for whoever collects the results.
};

struct SlurmTask {
    std::string name; ///< TARGET-SHARD
    size_t target = 0;
    int shard = 1;
    std::filesystem::path results;
    std::filesystem::path log;
    std::string failure; ///< Why it has no results; empty if it has.
};

class Submission {
public:
    /// Makes the folder, which must be new or empty.
    Submission(const std::filesystem::path& folder, SubmissionRequest request);
    /// Throws InputError if the folder holds no submission.
    explicit Submission(const std::filesystem::path& folder);

    /// Submits the tasks that have no results, one array for each target, and returns the job ids.
    /// Call it only while none is queued. A refusal becomes the failure of its tasks.
    std::vector<std::string> submitMissing();

    /// Returns once Slurm has none of the tasks left, telling the listener how many it has.
    /// Throws Interrupted.
    void await(const std::function<void(size_t left)>& listener) const;

    std::vector<SlurmTask> tasks() const;
    const SubmissionRequest& request() const { return m_request; }
    /// The name that the shards of one target have in their runs.
    std::string shardSet(size_t target) const;

private:
    void save() const;
    size_t queuedTasks() const;

    std::filesystem::path m_folder;
    std::string m_id;
    SubmissionRequest m_request;
    std::vector<std::string> m_jobs;
};

} // namespace opscope
