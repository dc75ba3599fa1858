#include "collector/bisect/workshop.h"

#include "collector/builds/hash.h"
#include "collector/timing/revision.h"
#include "collector/worker/files.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/core.h>
#include <set>
#include <sys/file.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

constexpr auto pluginFile = "plugin.so";
constexpr auto ggmlFolder = "ggml";
constexpr auto logFile = "log";

std::set<fs::path> partsBelow(const fs::path& folder) {
    std::set<fs::path> parts;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
        if (isPartOfBuild(entry.path()) && entry.is_regular_file()) {
            parts.insert(entry.path());
        }
    }
    return parts;
}

bool isGgmlBase(const fs::path& file) {
    return file.filename().string().starts_with("libggml-base.so");
}

/// Flat, as a release is. Each commit's libraries have a version of their own in their names, and
/// an incremental build leaves the earlier ones behind, with no link to them.
void copyGgmlBuild(const std::set<fs::path>& parts, const fs::path& into) {
    fs::create_directories(into);
    for (const auto& part : parts) {
        const auto name = part.filename().string();
        const auto shortest = part.parent_path() / name.substr(0, name.find(".so") + 3);
        if (fs::exists(shortest) && !fs::equivalent(shortest, part)) {
            continue;
        }
        if (fs::exists(fs::symlink_status(into / name))) {
            throw InputError(fmt::format(
                "the build made {} twice; name one build's folder with --product", name));
        }
        const auto target = fs::canonical(part);
        if (target.filename() != name && parts.contains(target)) {
            fs::create_symlink(target.filename(), into / name);
        } else {
            fs::copy_file(part, into / name);
        }
    }
}

/// Returns why it could not.
std::string copyProduct(const fs::path& place, const fs::path& entry) {
    if (!fs::exists(place)) {
        return "it made no " + place.filename().string();
    }
    auto parts = fs::is_directory(place) ? partsBelow(place) : std::set{place};
    if (std::ranges::any_of(parts, isGgmlBase)) {
        copyGgmlBuild(parts, entry / ggmlFolder);
        return {};
    }
    std::erase_if(parts, [&](const fs::path& part) {
        return (part != place && fs::is_symlink(part)) ||
               contentOfFile(part).find("opscopePlugin") == std::string::npos;
    });
    if (parts.size() > 1) {
        throw InputError("the build made several plugins; name one with --product");
    }
    if (parts.empty()) {
        return "it made neither a shared ggml nor a plugin";
    }
    fs::copy_file(*parts.begin(), entry / pluginFile);
    return {};
}

} // namespace

Workshop::Workshop(Recipe recipe, Teller tell)
    : m_recipe(std::move(recipe)), m_tell(std::move(tell)) {
    const auto shared =
        askGit(m_recipe.repository, {"rev-parse", "--path-format=absolute", "--git-common-dir"});
    const auto root = m_recipe.folder.empty() ? cacheFolder() / "bisect" : m_recipe.folder;
    fs::create_directories(root / hashOfText(shared));
    const auto folder = fs::canonical(root / hashOfText(shared));
    m_lock.reset(
        checked(open((folder / "lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600), "open"));
    if (flock(m_lock.get(), LOCK_EX | LOCK_NB) != 0) {
        throw InputError("another bisection of this repository is at work in " + folder.string() +
                         "; wait for it, or give another --work-dir");
    }
    m_worktree = folder / "worktree";
    m_builds = folder / hashOfText(m_recipe.command + '\n' + m_recipe.product.string());
    fs::create_directories(m_builds);
}

Workshop::~Workshop() {
    try {
        removeWorktree();
    } catch (const std::exception& error) {
        m_tell(fmt::format("cannot remove {}: {}", m_worktree.string(), error.what()));
    }
}

/// Also one that a killed bisection left behind.
void Workshop::removeWorktree() const {
    if (fs::exists(m_worktree)) {
        runGit(repository(), {"worktree", "remove", "--force", "--force", m_worktree});
        fs::remove_all(m_worktree);
    }
}

void Workshop::checkOut(const std::string& commit) {
    if (!m_hasWorktree) {
        removeWorktree();
        askGit(repository(),
               {"worktree", "add", "--force", "--force", "--detach", m_worktree, commit});
        m_hasWorktree = true;
    }
    // What the last build made stays, so that the next one is incremental.
    askGit(m_worktree, {"checkout", "--force", "--detach", commit});
}

std::string Workshop::buildInto(const fs::path& entry, const std::string& commit) {
    m_tell("building " +
           askGit(repository(), {"log", "-1", "--no-show-signature", "--format=%h %s", commit}));
    checkOut(commit);
    const Ended ended = runProgram({.words = {"sh", "-c", m_recipe.command},
                                    .folder = m_worktree,
                                    .streams = Invocation::Streams::Joined});
    replaceFile(entry / logFile, ended.out);
    return ended.status != 0 ? ended.complaint()
                             : copyProduct(m_worktree / m_recipe.product, entry);
}

Product Workshop::build(const std::string& commit) {
    const auto entry = m_builds / commit;
    const auto failure = entry / "failure";
    if (!fs::exists(entry)) {
        // An entry appears whole, so an interrupted build leaves none.
        const auto draft = m_builds / "draft";
        fs::remove_all(draft);
        fs::create_directories(draft);
        if (const auto why = buildInto(draft, commit); !why.empty()) {
            replaceFile(draft / failure.filename(), why);
        }
        fs::rename(draft, entry);
    }
    if (fs::exists(failure)) {
        return {.failure = contentOfFile(failure), .log = entry / logFile};
    }
    std::string hashes;
    for (const auto& part : partsBelow(entry)) {
        hashes += fs::is_symlink(part) ? "" : hashOfFile(part);
    }
    return {entry / (fs::exists(entry / pluginFile) ? pluginFile : ggmlFolder), hashOfText(hashes)};
}

fs::path Workshop::forget(const std::string& commit) const {
    fs::remove_all(m_builds / "failed");
    fs::rename(m_builds / commit, m_builds / "failed");
    return m_builds / "failed" / logFile;
}

} // namespace opscope
