#include "collector/machine/topology.h"

#include "kernels/cases/error.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <hwloc.h>
#include <set>

namespace opscope {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap bitmapOf(std::span<const int> cpus) {
    Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    for (const int cpu : cpus) {
        hwloc_bitmap_set(bitmap.get(), cpu);
    }
    return bitmap;
}

hwloc_topology_t load(const std::string& synthetic) {
    hwloc_topology_t topology = nullptr;
    hwloc_topology_init(&topology);
    if (!synthetic.empty()) {
        hwloc_topology_set_synthetic(topology, synthetic.c_str());
    }
    if (hwloc_topology_load(topology) != 0) {
        throw MeasureError(fmt::format("cannot read the CPU topology: {}", std::strerror(errno)));
    }
    // taskset and batch schedulers narrow what we may use.
    const auto allowed = bitmapOf({});
    if (synthetic.empty() && hwloc_get_cpubind(topology, allowed.get(), 0) == 0) {
        hwloc_topology_restrict(topology, allowed.get(), 0);
    }
    return topology;
}

} // namespace

Topology::Topology(const std::string& synthetic)
    : m_topology(load(synthetic), hwloc_topology_destroy) {}

// hwloc numbers the kinds from the most frugal to the fastest.
int Topology::kindOf(int cpu) const {
    return hwloc_cpukinds_get_by_cpuset(m_topology.get(), bitmapOf({&cpu, 1}).get(), 0);
}

std::vector<int> Topology::cpusInOrder() const {
    std::set<std::array<int, 4>> ranked;
    for (hwloc_obj_t pu = hwloc_get_obj_by_type(m_topology.get(), HWLOC_OBJ_PU, 0); pu != nullptr;
         pu = pu->next_cousin) {
        const auto cpu = static_cast<int>(pu->os_index);
        const int rankInCore =
            pu->parent->type == HWLOC_OBJ_CORE ? static_cast<int>(pu->sibling_rank) : 0;
        ranked.insert({rankInCore, -kindOf(cpu), static_cast<int>(pu->logical_index), cpu});
    }
    std::vector<int> cpus;
    cpus.reserve(ranked.size());
    for (const auto& rank : ranked) {
        cpus.push_back(rank.back());
    }
    return cpus;
}

int Topology::fastCores() const {
    // Chips that boost a few favoured cores have several fast kinds; only the slowest is left out,
    // and only where it is a different design.
    const bool isHybrid = facts().contains("core types");
    std::set<hwloc_obj_t> cores;
    for (const int cpu : cpusInOrder()) {
        hwloc_obj_t pu = hwloc_get_pu_obj_by_os_index(m_topology.get(), cpu);
        if (!isHybrid || kindOf(cpu) > 0) {
            cores.insert(pu->parent->type == HWLOC_OBJ_CORE ? pu->parent : pu);
        }
    }
    return std::max(1, static_cast<int>(cores.size()));
}

uint64_t Topology::cacheBytes(std::span<const int> cpus) const {
    std::set<hwloc_obj_t> caches;
    for (const int cpu : cpus) {
        hwloc_obj_t last = nullptr;
        for (hwloc_obj_t object = hwloc_get_pu_obj_by_os_index(m_topology.get(), cpu);
             object != nullptr; object = object->parent) {
            last = hwloc_obj_type_is_dcache(object->type) != 0 ? object : last;
        }
        caches.insert(last);
    }
    uint64_t bytes = 0;
    for (hwloc_obj_t cache : caches) {
        bytes += cache == nullptr ? 0 : cache->attr->cache.size;
    }
    return bytes;
}

std::vector<int> Topology::parseCpus(const std::string& list) const {
    auto cpus = cpusInOrder();
    const auto wanted = bitmapOf({});
    constexpr size_t longestNumber = 5;
    size_t digits = 0;
    const bool isPlain = std::ranges::all_of(list, [&](char c) {
        digits = c >= '0' && c <= '9' ? digits + 1 : 0;
        return digits == 0 ? c == ',' || c == '-' : digits <= longestNumber;
    });
    if (!isPlain || hwloc_bitmap_list_sscanf(wanted.get(), list.c_str()) != 0 ||
        hwloc_bitmap_iszero(wanted.get()) != 0 ||
        hwloc_bitmap_isincluded(wanted.get(), bitmapOf(cpus).get()) == 0) {
        throw InputError(fmt::format("--cpus {}: give a list from the usable CPUs, which are {}",
                                     list, cpuListText(cpus)));
    }
    std::erase_if(cpus, [&](int cpu) { return hwloc_bitmap_isset(wanted.get(), cpu) == 0; });
    return cpus;
}

void Topology::placeMemory(const std::string& mode, std::span<const int> cpus) const {
    if (mode == "default") {
        return;
    }
    if (mode != "local" && mode != "interleave") {
        throw InputError(fmt::format("--numa {}: use default, local or interleave", mode));
    }
    const bool hasChoice = hwloc_get_nbobjs_by_type(m_topology.get(), HWLOC_OBJ_NUMANODE) > 1;
    if (hasChoice && hwloc_set_membind(
                         m_topology.get(), bitmapOf(cpus).get(),
                         mode == "local" ? HWLOC_MEMBIND_BIND : HWLOC_MEMBIND_INTERLEAVE, 0) != 0) {
        throw MeasureError(fmt::format("--numa {}: {}", mode, std::strerror(errno)));
    }
}

Facts Topology::boundaries(std::span<const int> cpus) const {
    const bool isHybrid = facts().contains("core types");
    Facts found;
    std::set<hwloc_obj_t> cores;
    for (size_t i = 0; i < cpus.size(); ++i) {
        hwloc_obj_t first = hwloc_get_pu_obj_by_os_index(m_topology.get(), cpus.front());
        hwloc_obj_t pu = hwloc_get_pu_obj_by_os_index(m_topology.get(), cpus[i]);
        const auto note = [&](bool isCrossed, const char* name) {
            if (isCrossed) {
                found.try_emplace(name, std::to_string(i));
            }
        };
        note(hwloc_bitmap_isequal(pu->nodeset, first->nodeset) == 0,
             "threads before a second NUMA node");
        note(isHybrid && kindOf(cpus[i]) == 0 && kindOf(cpus.front()) > 0,
             "threads before slower cores");
        note(pu->parent->type == HWLOC_OBJ_CORE && !cores.insert(pu->parent).second,
             "threads before SMT siblings");
    }
    return found;
}

Facts Topology::facts() const {
    const auto count = [&](hwloc_obj_type_t type) {
        return hwloc_get_nbobjs_by_type(m_topology.get(), type);
    };
    Facts facts{{"topology", fmt::format("{} package(s), {} NUMA node(s), {} core(s), {} thread(s)",
                                         count(HWLOC_OBJ_PACKAGE), count(HWLOC_OBJ_NUMANODE),
                                         count(HWLOC_OBJ_CORE), count(HWLOC_OBJ_PU))}};
    if (const auto bytes = cacheBytes(cpusInOrder()); bytes != 0) {
        facts["last-level cache"] = fmt::format("{:g} MiB", static_cast<double>(bytes) / (1 << 20));
    }
    if (hwloc_obj_t package = hwloc_get_obj_by_type(m_topology.get(), HWLOC_OBJ_PACKAGE, 0)) {
        if (const char* model = hwloc_obj_get_info_by_name(package, "CPUModel")) {
            facts["cpu"] = model;
        }
    }
    std::set<std::string> designs;
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(m_topology.get(), 0); ++kind) {
        unsigned infoCount = 0;
        hwloc_info_s* infos = nullptr;
        hwloc_cpukinds_get_info(m_topology.get(), kind, nullptr, nullptr, &infoCount, &infos, 0);
        for (const auto& info : std::span(infos, infoCount)) {
            if (std::string_view(info.name) == "CoreType") {
                designs.insert(info.value);
            }
        }
    }
    if (designs.size() > 1) {
        facts["core types"] = *designs.begin() + ", " + *designs.rbegin();
    }
    return facts;
}

std::string cpuListText(std::span<const int> cpus) {
    const auto bitmap = bitmapOf(cpus);
    std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, bitmap.get()), '\0');
    hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, bitmap.get());
    return text;
}

} // namespace opscope
