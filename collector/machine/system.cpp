#include "collector/machine/system.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <numeric>
#include <sstream>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

/// The rest of the first line that starts with `key`; empty if there is none.
std::string lineAfter(const fs::path& file, std::string_view key = {}) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        if (line.starts_with(key)) {
            return line.erase(0, line.find_first_not_of(" \t:", key.size()));
        }
    }
    return {};
}

std::vector<double> numbersIn(const std::string& text) {
    std::istringstream stream(text);
    std::vector<double> numbers;
    for (double number = 0; stream >> number;) {
        numbers.push_back(number);
    }
    return numbers;
}

/// Our control group and those around it, any of which may set the tightest limit.
std::vector<fs::path> controlGroups() {
    std::vector<fs::path> groups{"/sys/fs/cgroup"};
    for (const auto& part : fs::path(lineAfter("/proc/self/cgroup", "0::")).relative_path()) {
        groups.push_back(groups.back() / part);
    }
    return groups;
}

std::string vectorFeatures() {
    std::istringstream flags(lineAfter("/proc/cpuinfo", "flags") +
                             lineAfter("/proc/cpuinfo", "Features"));
    std::string kept;
    for (std::string flag; flags >> flag;) {
        for (const auto* prefix : {"avx", "amx", "fma", "f16c", "asimd", "sve", "sme2", "i8mm"}) {
            if (flag.starts_with(prefix)) {
                kept += (kept.empty() ? "" : " ") + flag;
            }
        }
    }
    return kept;
}

Facts withoutUnknown(Facts facts) {
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
}

} // namespace

Facts machineFacts(const Topology& topology) {
    utsname system{};
    uname(&system);
    const auto bytes =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    auto facts = topology.facts();
    facts.insert(
        {{"host", system.nodename},
         {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
         {"memory", fmt::format("{:.0f} GiB", bytes / (1 << 30))},
         {"cpu features", vectorFeatures()},
         {"nvidia driver", lineAfter("/sys/module/nvidia/version")}});
    return withoutUnknown(std::move(facts));
}

Facts systemConditions(int cpu) {
    const fs::path cpus = "/sys/devices/system/cpu";
    const auto frequency = cpus / fmt::format("cpu{}/cpufreq", cpu);
    Facts facts{{"governor", lineAfter(frequency / "scaling_governor")}};
    if (const auto limit = numbersIn(lineAfter(frequency / "scaling_max_freq")); !limit.empty()) {
        facts["clock limit"] = fmt::format("{:.0f} MHz", limit[0] / 1000);
    }
    const auto boost = lineAfter(cpus / "cpufreq/boost");
    const auto noTurbo = lineAfter(cpus / "intel_pstate/no_turbo");
    if (!boost.empty() || !noTurbo.empty()) {
        facts["boost"] = boost == "1" || noTurbo == "0" ? "on" : "off";
    }
    const auto pages = lineAfter("/sys/kernel/mm/transparent_hugepage/enabled");
    if (const size_t open = pages.find('['); open != std::string::npos) {
        facts["huge pages"] = pages.substr(open + 1, pages.find(']') - open - 1);
    }
    if (const auto quota = cpuQuota()) {
        facts["cpu quota"] = fmt::format("{:g}", *quota);
    }
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string setting = *entry;
        const auto name = setting.substr(0, setting.find('='));
        // Databases get shared, so only families of variables that hold no secrets are kept.
        for (const auto* prefix : {"GGML_", "OMP_", "GOMP_", "KMP_", "MKL_NUM", "OPENBLAS_",
                                   "CUDA_VISIBLE", "CUDA_LAUNCH", "CUDA_MODULE", "VK_", "RADV_",
                                   "LP_NUM", "OPSCOPE_CPU_", "LD_PRELOAD"}) {
            if (name.starts_with(prefix) && name != setting) {
                facts["env " + name] = setting.substr(name.size() + 1);
            }
        }
    }
    return withoutUnknown(std::move(facts));
}

std::optional<double> cpuQuota() {
    std::vector<std::string> limits{lineAfter("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") + " " +
                                    lineAfter("/sys/fs/cgroup/cpu/cpu.cfs_period_us")};
    for (const auto& group : controlGroups()) {
        limits.push_back(lineAfter(group / "cpu.max"));
    }
    std::optional<double> quota;
    for (const auto& limit : limits) {
        if (const auto n = numbersIn(limit); n.size() == 2 && n[0] > 0) {
            quota = std::min(quota.value_or(n[0] / n[1]), n[0] / n[1]);
        }
    }
    return quota;
}

uint64_t availableMemory() {
    double bytes = numbersIn(lineAfter("/proc/meminfo", "MemAvailable")).at(0) * 1024;
    std::vector<fs::path> limits{"/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    for (const auto& group : controlGroups()) {
        limits.push_back(group / "memory.max");
    }
    for (const auto& file : limits) {
        for (const double limit : numbersIn(lineAfter(file))) {
            bytes = std::min(bytes, limit);
        }
    }
    return static_cast<uint64_t>(bytes);
}

ActivityMeter::ActivityMeter() : m_start(read()) {}

ActivityMeter::Ticks ActivityMeter::read() {
    // user, nice, system, idle, iowait, irq, softirq, steal; the guest times repeat the first two.
    auto spent = numbersIn(lineAfter("/proc/stat", "cpu "));
    spent.resize(8);
    tms ours{};
    times(&ours);
    return {
        std::accumulate(spent.begin(), spent.end(), 0.0), spent[0] + spent[1] + spent[2], spent[7],
        static_cast<double>(ours.tms_utime + ours.tms_stime + ours.tms_cutime + ours.tms_cstime)};
}

std::optional<double> ActivityMeter::shareOf(double ticks, const Ticks& now) const {
    constexpr double fewestTicks = 20;
    const double total = now.total - m_start.total;
    return total < fewestTicks ? std::nullopt : std::optional(std::max(0.0, ticks) / total);
}

std::optional<double> ActivityMeter::stolen() const {
    const auto now = read();
    return shareOf(now.stolen - m_start.stolen, now);
}

std::optional<double> ActivityMeter::usedByOthers() const {
    const auto now = read();
    return shareOf(now.busy - m_start.busy - (now.ours - m_start.ours), now);
}

} // namespace opscope
