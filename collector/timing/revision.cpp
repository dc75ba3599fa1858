#include "collector/timing/revision.h"

#include "kernels/cases/error.h"

#include <ctime>
#include <sstream>

namespace opscope {

namespace fs = std::filesystem;

Ended runGit(const fs::path& folder, const std::vector<std::string>& arguments) {
    Invocation git{{"git", "-c", "core.hooksPath=/dev/null", "-C", folder}};
    git.words.insert(git.words.end(), arguments.begin(), arguments.end());
    return runProgram(git);
}

std::string askGit(const fs::path& folder, const std::vector<std::string>& arguments) {
    const auto ended = runGit(folder, arguments);
    if (ended.status != 0) {
        throw InputError("git " + arguments.front() + " in " + folder.string() + ": " +
                         ended.complaint());
    }
    return ended.out.substr(0, ended.out.find_last_not_of('\n') + 1);
}

Facts factsOfRevision(const fs::path& folder, const std::string& revision) {
    const auto found =
        runGit(folder, {"log", "-1", "--no-show-signature", "--abbrev=9", "--format=%H %h %ct",
                        "--end-of-options", revision + "^{commit}", "--"});
    std::string hash;
    std::string shortHash;
    std::time_t seconds = 0;
    if (found.status != 0 || !(std::istringstream(found.out) >> hash >> shortHash >> seconds)) {
        return {};
    }
    std::tm utc{};
    std::string time(sizeof "2000-01-01T00:00:00Z", '\0');
    time.resize(std::strftime(time.data(), time.size(), "%FT%TZ", gmtime_r(&seconds, &utc)));
    Facts facts{{"commit", shortHash}, {"commit time", time}};
    if (askGit(folder, {"rev-parse", "--is-shallow-repository"}) == "false") {
        facts["build number"] = askGit(folder, {"rev-list", "--count", hash});
    }
    return facts;
}

void placeInHistory(Facts& facts, const BuildSource& source) {
    const auto commit = facts.find("commit");
    if (commit == facts.end() || commit->second == "unknown" || facts.contains("commit time")) {
        return;
    }
    const auto revision = commit->second.substr(0, commit->second.rfind("-dirty"));
    const auto beside = fs::is_directory(source.path) ? source.path : source.path.parent_path();
    auto known = factsOfRevision(beside, revision);
    facts.merge(known.empty() ? factsOfRevision(".", revision) : std::move(known));
}

} // namespace opscope
