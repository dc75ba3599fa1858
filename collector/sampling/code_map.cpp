#include "collector/sampling/code_map.h"

#include "collector/binary/loop_metrics.h"

#include <algorithm>
#include <re2/re2.h>

namespace opscope {
namespace {

/// Finds the file that a process had at an address, at a moment.
class AddressSpaces {
public:
    explicit AddressSpaces(const SampleLog& recording) {
        for (const Mapping& mapping : recording.mappings) {
            m_mappings[mapping.process].push_back(&mapping);
        }
        for (auto& [process, mappings] : m_mappings) {
            std::ranges::stable_sort(mappings, std::greater(), &Mapping::timeNs);
        }
        for (const Fork& fork : recording.forks) {
            m_births[fork.child] = fork;
        }
    }

    const Mapping* find(pid_t process, uint64_t address, int64_t timeNs) {
        for (const Mapping* mapping : m_mappings[process]) {
            if (mapping->timeNs <= timeNs && address - mapping->start < mapping->bytes) {
                return mapping;
            }
        }
        const auto birth = m_births.find(process);
        return birth == m_births.end() || birth->second.timeNs >= timeNs
                   ? nullptr
                   : find(birth->second.parent, address, birth->second.timeNs);
    }

private:
    std::map<pid_t, std::vector<const Mapping*>> m_mappings; ///< The latest first.
    std::map<pid_t, Fork> m_births;
};

Activity activityOf(const Module& module, const std::string& function) {
    static const RE2 threadingRuntime(R"(^lib(gomp|omp|iomp5|tbb)[-.])");
    static const RE2 barrier(R"((?i)^[^(<]*barrier(_wait)?($|[(.]))");
    static const RE2 lock(
        R"(^_*(pthread_(cond|mutex|spin|rwlock)_|lll_lock|sem_wait|sched_yield))");
    if (RE2::PartialMatch(module.name(), threadingRuntime) ||
        RE2::PartialMatch(function, barrier)) {
        return Activity::Barrier;
    }
    return RE2::PartialMatch(function, lock) ? Activity::Spinning : Activity::Work;
}

} // namespace

std::vector<PlacedSample> CodeMap::place(const SampleLog& recording) {
    AddressSpaces spaces(recording);
    std::vector<PlacedSample> placed;
    placed.reserve(recording.samples.size());
    for (const Sample& sample : recording.samples) {
        placed.push_back(
            placeAt(sample, spaces.find(sample.process, sample.address, sample.timeNs)));
    }
    std::ranges::sort(placed, {}, &Sample::timeNs);
    return placed;
}

PlacedSample CodeMap::placeAt(const Sample& sample, const Mapping* mapping) {
    static const std::string unknown = "[code without a file]";
    const std::string& path =
        mapping == nullptr || mapping->path.starts_with("//") ? unknown : mapping->path;
    const Module& module = m_modules.try_emplace(path, path).first->second;
    // No function lies at address 0.
    const uint64_t address =
        mapping == nullptr
            ? 0
            : module.addressOfOffset(sample.address - mapping->start + mapping->offset).value_or(0);
    const auto& function = functionOf(module, module.functionAt(address));
    const FunctionCode& code = function.code;

    PlacedSample placed{sample, &function, 0, noLoop, function.activity};
    if (!code.instructions.empty()) {
        placed.instruction = code.instructionAt(address);
        placed.loop = code.blocks[code.blockOf(placed.instruction)].loop;
        // A timer's signal arrives once the kernel has returned.
        placed.inKernel |=
            placed.instruction > 0 && code.instructions[placed.instruction - 1].callsKernel;
    }
    if (placed.activity != Activity::Work) {
        return placed;
    }
    if ((placed.loop != noLoop && function.spins[placed.loop]) || function.waitsInKernel) {
        placed.activity = Activity::Spinning;
    } else if (placed.inKernel) {
        placed.activity = Activity::Kernel;
    }
    return placed;
}

const SampledFunction& CodeMap::functionOf(const Module& module, const Function* function) {
    const auto [entry, isNew] = m_functions.try_emplace({&module, function});
    SampledFunction& known = entry->second;
    if (!isNew) {
        return known;
    }
    known = {&module, function != nullptr ? module.nameOf(*function) : module.name()};
    known.activity = activityOf(module, known.name);
    if (function != nullptr && module.instructionSet() != nullptr) {
        known.code = analyseFunction(module, *function);
        for (size_t loop = 0; loop < known.code.loops.size(); ++loop) {
            known.spins.push_back(isSpinLoop(known.code, static_cast<int>(loop)));
        }
        // The C library has no futex(), so C++ runtimes reach it through syscall().
        known.waitsInKernel = known.name == "syscall" ||
                              (module.name().starts_with("libc.so") &&
                               module.instructionSet()->waitsInKernel(known.code.instructions));
    }
    return known;
}

std::vector<std::string> CodeMap::foreignModules() const {
    std::vector<std::string> names;
    for (const auto& [path, module] : m_modules) {
        if (module.instructionSet() == nullptr && !module.functions().empty()) {
            names.push_back(module.name());
        }
    }
    return names;
}

} // namespace opscope
