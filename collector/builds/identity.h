#pragma once

// What a build is, judged by what a worker really mapped.

#include "collector/builds/build_source.h"
#include "db/store/records.h"

#include <set>
#include <sys/types.h>

namespace opscope {

struct MappedLibrary {
    std::filesystem::path path;
    std::string stamp; ///< Changes when the file is replaced or rewritten.

    auto operator<=>(const MappedLibrary&) const = default;
};

struct MappedBuild {
    std::set<MappedLibrary> libraries; ///< The build's own: neither the system's nor opscope's.
    std::string openMp;                ///< The file name of the OpenMP runtime, if there is one.

    bool operator==(const MappedBuild&) const = default;
};

/// Throws InputError if the process has mixed the libraries of two ggml builds.
MappedBuild mappedBuildOf(pid_t process, const BuildSource& source);

/// The hash, and the facts that the files tell: compiler and CMake options.
Build identify(const BuildSource& source, const MappedBuild& mapped);

} // namespace opscope
