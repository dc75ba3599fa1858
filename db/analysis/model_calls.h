#pragma once

// How a run says that its results are a model's ops. It is all in facts, so that it survives
// merging, export and import.

#include "db/store/records.h"
#include "kernels/cases/workload.h"

#include <unordered_map>

namespace opscope {

/// The fact of a result of llama-bench itself; its value is the phase that it confirms.
inline const std::string confirmsFact = "confirms";

/// One reason for which a model evaluates a case.
struct Use {
    Phase phase = PromptPhase;
    std::string role;
    double calls = 0; ///< In one pass.
};

/// Writes a workload into a run. The workload must outlive it.
class CallMarker {
public:
    explicit CallMarker(const Workload& workload);

    void mark(RunHeader& run) const;
    void mark(Result& result) const;

private:
    const Workload& m_workload;
    std::unordered_map<std::string, std::vector<const Call*>> m_callsByCase;
};

struct ModelCalls {
    struct Pass {
        double tokens = 0;
        size_t cases = 0;  ///< In the whole model, measured or not; 0 if unknown.
        double hostUs = 0; ///< Outside the graph; 0 if unknown.
    };
    std::string name;
    std::array<Pass, kPhases.size()> passes;
    std::vector<std::vector<Use>> uses; ///< For each result.
};

/// Of a marked run, or of an imported log that counts calls by graph. Nothing for any other.
std::optional<ModelCalls> modelCallsOf(const Run& run);

} // namespace opscope
