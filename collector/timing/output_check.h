#pragma once

#include "collector/timing/arena.h"

namespace opscope {

class Reference;

/// Marks the result wrong if the error is over the graph's limit. Returns the error if it is
/// finite.
std::optional<double> judgeError(double error, const Graph& graph, std::string_view against,
                                 Result& result);

/// Judges each side's output of one case, so that a fast wrong answer is never a speed-up.
class OutputCheck {
public:
    OutputCheck(const Graph& graph, const Arena& arena);
    ~OutputCheck();

    /// Sets the error and, if the arena's current output is wrong, the status and reason. Without
    /// a reference, a later output is held against the first.
    void judge(Result& result);

private:
    bool isUntouchedCopy() const;

    const Graph& m_graph;
    const Arena& m_arena;
    std::unique_ptr<Reference> m_reference;
    std::optional<std::vector<std::byte>> m_firstOutput;
};

} // namespace opscope
