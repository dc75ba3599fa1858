#include "collector/timing/run_header.h"

#include "collector/builds/hash.h"
#include "collector/machine/advice.h"
#include "collector/machine/system.h"

#include <fmt/core.h>

namespace opscope {

RunHeader describeSide(const Plan& plan, size_t side, std::span<const Station> stations,
                       const Topology& topology) {
    const Side& planned = plan.sides[side];
    const auto& cpus = stations.front().cpus;
    MappedBuild mapped;
    Facts facts;
    for (const auto& station : stations) {
        const Device& device = station.devices[side];
        mapped.libraries.insert(device.mapped.libraries.begin(), device.mapped.libraries.end());
        mapped.openMp = std::max(mapped.openMp, device.mapped.openMp);
        for (const auto& [name, value] : device.facts) {
            const bool isPerDevice = name == "device" || name == "features" || name == "variant";
            facts[isPerDevice ? device.backend + " " + name : name] = value;
        }
    }

    RunHeader header;
    header.label = planned.label;
    header.origin = "measured";
    header.build = identify(planned.source, mapped);
    header.build.facts.merge(facts);
    header.machine = machineFacts(topology);
    header.conditions = systemConditions(cpus.front());
    header.conditions.insert({{"cpus", cpuListText(cpus)},
                              {"numa", plan.numa},
                              {"cache", plan.isCold ? "cold" : "hot"},
                              {"weights", plan.modelWeights ? "model" : "plain"}});
    header.conditions.merge(topology.boundaries(cpus));
    if (!planned.backend.empty()) {
        header.conditions["backend"] = planned.backend;
    }
    if (plan.witness) {
        header.conditions["reference"] = plan.witness->label + " on " + plan.witness->backend;
    }
    for (const auto& setting : planned.environment) {
        const size_t equals = setting.find('=');
        header.conditions["env " + setting.substr(0, equals)] = setting.substr(equals + 1);
    }

    header.notes = buildAdvice(header.machine, header.build.facts);
    const double usable = std::min(cpuQuota().value_or(1e9), static_cast<double>(cpus.size()));
    for (const auto& station : stations) {
        if (station.threads > std::max(usable, 1.0)) {
            header.notes.push_back(fmt::format("{} threads share {:g} CPUs, so their times mostly "
                                               "measure waiting.",
                                               *station.threads, usable));
        }
    }
    return header;
}

std::string fingerprintOf(const Plan& plan, std::span<const Station> stations,
                          std::span<const Run* const> runs) {
    std::string text = plan.isTimed ? "timed\n" : "checked\n";
    for (const Run* run : runs) {
        text += run->build.hash + '\n';
        for (const auto* facts : {&run->build.facts, &run->machine, &run->conditions}) {
            for (const auto& [name, value] : *facts) {
                text += fmt::format("{}={}\n", name, value);
            }
        }
    }
    for (const auto& station : stations) {
        text += fmt::format("{} {}\n", station.devices.back().backend, station.threads.value_or(0));
    }
    for (const auto& opCase : plan.cases) {
        text += opCase.text() + '\n';
    }
    return hashOfText(text);
}

} // namespace opscope
