#include "collector/machine/advice.h"

#include <fmt/core.h>

namespace opscope {
namespace {

std::string valueOf(const Facts& facts, const std::string& name) {
    const auto found = facts.find(name);
    return found == facts.end() ? std::string() : found->second;
}

bool hasWord(const std::string& words, const std::string& word) {
    return (" " + words + " ").find(" " + word + " ") != std::string::npos;
}

} // namespace

std::vector<std::string> activityAdvice(std::optional<double> stolen,
                                        std::optional<double> usedByOthers) {
    std::vector<std::string> advice;
    if (stolen > 0.02) {
        advice.push_back(fmt::format("The hypervisor took {:.0f}% of the CPU time. Verdicts take "
                                     "longer here than on dedicated cores.",
                                     100 * *stolen));
    }
    if (usedByOthers > 0.10) {
        advice.push_back(fmt::format("Other programs used {:.0f}% of the CPU time. Stop them, or "
                                     "keep away from them with --cpus.",
                                     100 * *usedByOthers));
    }
    return advice;
}

std::vector<std::string> settingsAdvice(const Facts& machine, const Facts& conditions) {
    std::vector<std::string> advice;
    if (const auto governor = valueOf(conditions, "governor");
        !governor.empty() && governor != "performance") {
        advice.push_back(
            fmt::format("The {} governor changes the clock with the load. For steadier "
                        "times: cpupower frequency-set -g performance",
                        governor));
    }
    if (valueOf(conditions, "boost") == "on") {
        advice.emplace_back("Boost makes the clock follow the temperature. Comparisons allow for "
                            "that; turn it off if separate runs must agree.");
    }
    if (const auto quota = valueOf(conditions, "cpu quota"); !quota.empty()) {
        advice.push_back(fmt::format("The control group allows {} CPUs' worth of time and pauses "
                                     "anything beyond. Keep --threads within that.",
                                     quota));
    }
    if (machine.contains("core types")) {
        advice.emplace_back("This CPU has fast and slow cores. Threads take the fast ones first, "
                            "and counts beyond them scale badly.");
    }
    if (const auto topology = valueOf(machine, "topology");
        !topology.empty() && topology.find(" 1 NUMA") == std::string::npos) {
        advice.emplace_back("Memory is on several NUMA nodes. Fix its place with --numa local or "
                            "--numa interleave.");
    }
    for (const auto* name :
         {"OMP_PROC_BIND", "OMP_PLACES", "OMP_THREAD_LIMIT", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
        if (conditions.contains(std::string("env ") + name)) {
            advice.push_back(fmt::format("{} competes with --threads and --cpus. Unset it.", name));
        }
    }
    return advice;
}

std::vector<std::string> buildAdvice(const Facts& machine, const Facts& build) {
    std::vector<std::string> advice;
    const auto features = valueOf(build, "cpu features");
    if (valueOf(build, "kind") == "ggml" && !features.empty()) {
        for (const auto& [flag, feature] :
             {std::pair("avx2", "AVX2"), std::pair("avx512f", "AVX512"),
              std::pair("asimddp", "DOTPROD")}) {
            if (hasWord(valueOf(machine, "cpu features"), flag) && !hasWord(features, feature)) {
                advice.push_back(fmt::format("The CPU has {} but the build does not use it, and so "
                                             "runs slower than it could. Build with "
                                             "-DGGML_NATIVE=ON.",
                                             feature));
                break;
            }
        }
    }
    if (valueOf(build, "build type") == "Debug") {
        advice.emplace_back("This is a Debug build. Build with -DCMAKE_BUILD_TYPE=Release.");
    }
    return advice;
}

} // namespace opscope
