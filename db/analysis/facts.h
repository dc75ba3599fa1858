#pragma once

#include "db/store/records.h"

namespace opscope {

/// Empty where it is unknown.
inline std::string factIn(const Facts& facts, const std::string& name) {
    const auto found = facts.find(name);
    return found == facts.end() ? "" : found->second;
}

/// The processor that ran this backend's results: the device's name, or else the CPU's.
inline std::string hardwareOf(const RunHeader& run, const std::string& backend) {
    auto name = backend == "cpu" ? "" : factIn(run.build.facts, backend + " device");
    name = name.empty() && backend != "cpu" ? factIn(run.machine, "gpu") : name;
    return name.empty() ? factIn(run.machine, "cpu") : name;
}

/// Tools abbreviate a hash to different lengths; this is the same for all of them. Empty where the
/// build does not say.
inline std::string commitKeyOf(const RunHeader& run) {
    constexpr size_t shortest = 7;
    auto commit = factIn(run.build.facts, "commit");
    const size_t digits = std::min(commit.find_first_not_of("0123456789abcdef"), commit.size());
    return commit == "unknown" ? ""
           : digits > shortest ? commit.erase(shortest, digits - shortest)
                               : commit;
}

} // namespace opscope
