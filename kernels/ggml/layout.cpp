#include "kernels/ggml/layout.h"

#include "kernels/plugin/refusal.h"

#include <algorithm>
#include <fmt/core.h>
#include <vector>

namespace opscope::ggml {
namespace {

namespace fs = std::filesystem;

// Deep enough for <source>/build/ggml/src and <prefix>/lib/<triplet>/ggml.
constexpr int deepestLevel = 4;

struct Listing {
    std::map<std::string, fs::path> libraries;
    std::vector<fs::path> folders;
    bool hasStaticLibrary = false;
};

Listing list(const fs::path& folder) {
    constexpr std::string_view prefix = "libggml-";
    Listing listing;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
        const auto name = entry.path().filename().string();
        if (entry.is_directory(unreadable)) {
            if (!name.starts_with('.') && name != "CMakeFiles") {
                listing.folders.push_back(entry.path());
            }
        } else if (name.starts_with("libggml") && name.ends_with(".a")) {
            listing.hasStaticLibrary = true;
        } else if (const auto end = name.find(".so");
                   name.starts_with(prefix) && end != std::string::npos) {
            // Rebuilds leave older versions behind. The shortest name links to the current one.
            auto& best = listing.libraries[name.substr(prefix.size(), end - prefix.size())];
            if (best.empty() || name.size() < best.filename().string().size()) {
                best = entry.path();
            }
        }
    }
    std::ranges::sort(listing.folders);
    return listing;
}

fs::path findBase(const fs::path& root) {
    std::vector<fs::path> level{root};
    bool hasStaticLibrary = false;
    for (int depth = 0; depth <= deepestLevel; ++depth) {
        std::map<fs::path, fs::path> basesByTarget;
        std::vector<fs::path> next;
        for (const auto& folder : level) {
            auto listing = list(folder);
            hasStaticLibrary |= listing.hasStaticLibrary;
            next.insert(next.end(), listing.folders.begin(), listing.folders.end());
            if (listing.libraries.contains("base")) {
                const auto& base = listing.libraries["base"];
                basesByTarget.emplace(fs::weakly_canonical(base), base);
            }
        }
        if (basesByTarget.size() > 1) {
            throw Refusal(OPSCOPE_BAD_BUILD,
                          fmt::format("{} holds several ggml builds, in {} and {}; name one",
                                      root.string(),
                                      basesByTarget.begin()->second.parent_path().string(),
                                      basesByTarget.rbegin()->second.parent_path().string()));
        }
        if (!basesByTarget.empty()) {
            return basesByTarget.begin()->second;
        }
        level = std::move(next);
    }
    throw Refusal(OPSCOPE_BAD_BUILD,
                  hasStaticLibrary
                      ? fmt::format("{} is a static build; configure it with "
                                    "-DBUILD_SHARED_LIBS=ON and build again",
                                    root.string())
                      : fmt::format("{} has no libggml-base.so; name the build or install folder "
                                    "of a shared llama.cpp or ggml build",
                                    root.string()));
}

void addBackends(Layout& layout, const fs::path& folder, bool isGgmlFolder) {
    auto listing = list(folder);
    layout.backends.merge(listing.libraries);
    for (const auto& child : listing.folders) {
        if (isGgmlFolder ? child.filename().string().starts_with("backends")
                         : child.filename().string().starts_with("ggml")) {
            addBackends(layout, child, true);
        }
    }
}

} // namespace

Layout findLayout(const fs::path& root) {
    Layout layout{.base = findBase(root)};
    const auto folder = layout.base.parent_path();
    // Loadable backends are put beside the programs.
    for (const auto& place : {folder, folder / "../bin", folder / "../libexec"}) {
        addBackends(layout, place.lexically_normal(), false);
    }
    layout.backends.erase("base");
    return layout;
}

} // namespace opscope::ggml
