#pragma once

// What git knows about a build's commit.

#include "collector/builds/build_source.h"
#include "collector/worker/subprocess.h"
#include "db/store/records.h"

namespace opscope {

/// Runs git on the repository around `folder`, without its hooks.
Ended runGit(const std::filesystem::path& folder, const std::vector<std::string>& arguments);

/// The output without its last line end. Throws InputError with git's complaint.
std::string askGit(const std::filesystem::path& folder, const std::vector<std::string>& arguments);

/// `commit`, `commit time` and, unless the clone is shallow, `build number`, which counts commits
/// as llama.cpp does. Empty where the repository lacks the revision, or there is none.
Facts factsOfRevision(const std::filesystem::path& folder, const std::string& revision);

/// Adds those facts for the `commit` among them, if the build or the current folder lies in a
/// repository that has it. They let a history be put in order on any machine.
void placeInHistory(Facts& facts, const BuildSource& source);

} // namespace opscope
