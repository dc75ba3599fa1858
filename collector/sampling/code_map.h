#pragma once

// What lies at the addresses that were sampled. Only functions with a sample are ever decoded.

#include "collector/binary/control_flow.h"
#include "collector/sampling/sampler.h"

namespace opscope {

/// What a thread's time counts as. Only work is charged to a function or a loop.
enum class Activity { Work, Barrier, Spinning, Asleep, Kernel, Other };

struct SampledFunction {
    const Module* module = nullptr;
    std::string name;
    FunctionCode code;
    Activity activity = Activity::Work;
    std::vector<bool> spins; ///< Per loop.
    bool waitsInKernel = false;
};

struct PlacedSample : Sample {
    const SampledFunction* function = nullptr;
    size_t instruction = 0; ///< Where the function has any.
    int loop = noLoop;
    Activity activity = Activity::Work;
};

class CodeMap {
public:
    /// In the order of time. They refer to this map.
    std::vector<PlacedSample> place(const SampleLog& recording);

    /// The names of the sampled modules whose instructions cannot be decoded.
    std::vector<std::string> foreignModules() const;

private:
    PlacedSample placeAt(const Sample& sample, const Mapping* mapping);
    const SampledFunction& functionOf(const Module& module, const Function* function);

    std::map<std::string, Module> m_modules;
    std::map<std::pair<const Module*, const Function*>, SampledFunction> m_functions;
};

} // namespace opscope
