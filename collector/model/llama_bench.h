#pragma once

// Runs a model through a build's own llama-bench.

#include "collector/timing/plan.h"
#include "collector/worker/subprocess.h"
#include "kernels/cases/workload.h"

namespace opscope {

struct BenchedModel {
    std::filesystem::path file;
    std::vector<std::string> arguments; ///< For llama-bench, after ours.
};

/// Throws InputError unless the file starts as a GGUF file does.
void requireGguf(const std::filesystem::path& file);

/// Empty for a build without one.
std::filesystem::path llamaBenchOf(const BuildSource& source);

/// The side's llama-bench with the side's libraries and environment, on one backend alone.
Invocation benchInvocation(const BenchedModel& model, const Side& side, const std::string& backend,
                           const std::vector<std::string>& arguments);

/// What the model runs on each side, in little more time than it takes to load. A side without
/// llama-bench gets the graphs of the first that has one, or else those of the llama-bench in PATH.
std::vector<std::shared_ptr<const Workload>>
recordModel(const BenchedModel& model, const std::vector<Side>& sides, const std::string& backend);

} // namespace opscope
