#pragma once

// Builds a repository's commits in a worktree of its own, and keeps what each build made.

#include "collector/worker/descriptor.h"

#include <filesystem>
#include <functional>
#include <string>

namespace opscope {

using Teller = std::function<void(std::string_view message)>;

struct Recipe {
    std::filesystem::path repository;
    std::string command;           ///< For the shell, at the top of the worktree.
    std::filesystem::path product; ///< Within the worktree; empty to look for it.
    std::filesystem::path folder;  ///< For the worktree and the builds; empty for the user's cache.
};

struct Product {
    std::filesystem::path path; ///< A build that can be measured; empty if the commit has none.
    std::string hash;           ///< Of its libraries.
    std::string failure;        ///< Why it has none.
    std::filesystem::path log;
};

class Workshop {
public:
    /// Throws InputError for a folder that is no repository, or if another bisection is at work.
    Workshop(Recipe recipe, Teller tell);
    /// Removes the worktree, and keeps the builds.
    ~Workshop();
    Workshop(const Workshop&) = delete;
    Workshop& operator=(const Workshop&) = delete;

    const std::filesystem::path& repository() const { return m_recipe.repository; }
    /// Where a file may be kept that belongs with these builds.
    const std::filesystem::path& folder() const { return m_builds; }

    /// Builds it unless that was done before. Throws Interrupted.
    Product build(const std::string& commit);
    /// Has the next build() try again, after a failure that may not be the commit's fault. Returns
    /// where its log now is.
    std::filesystem::path forget(const std::string& commit) const;

private:
    void checkOut(const std::string& commit);
    void removeWorktree() const;
    std::string buildInto(const std::filesystem::path& entry, const std::string& commit);

    Recipe m_recipe;
    Teller m_tell;
    std::filesystem::path m_worktree;
    std::filesystem::path m_builds;
    Descriptor m_lock;
    bool m_hasWorktree = false;
};

} // namespace opscope
