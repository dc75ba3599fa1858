#pragma once

#include "collector/worker/shared_memory.h"
#include "collector/worker/wire.h"

#include <memory>

namespace opscope {

/// How many copies of a graph's weights keep them out of a cache of this size.
int ringCopies(const Graph& graph, uint64_t cacheBytes, int mostCopies);

/// The bytes of one copy of a graph's weights.
uint64_t weightBytes(const Graph& graph);

/// The memory that some cases need. Inputs of one stream, such as all q4_K weights, share theirs.
class ArenaLayout {
public:
    void add(const Graph& graph, int copies);
    uint64_t bytes() const;

private:
    friend class Arena;
    struct Stream {
        uint64_t bytes = 0;
        uint64_t offset = 0;
        bool isFilled = false;
    };
    std::map<std::string, Stream> m_streams;
    uint64_t m_scratchBytes = 0;
};

/// The tensors of those cases. Both sides work on the very same pages, so where those happen to lie
/// favours neither, and inputs are made once for all rounds.
class Arena {
public:
    explicit Arena(ArenaLayout layout);

    const SharedMemory& inputs() const { return *m_inputs; }
    const SharedMemory& scratch() const { return *m_scratch; }

    /// Makes the graph current, generating its inputs on first use. `shift`, a multiple of 64 below
    /// 4096, moves what is written against what is read.
    void select(const Graph& graph, uint64_t shift);
    /// Where the current graph's tensors are, with the stride of a shared ring.
    const std::vector<Placement>& placements() const { return m_placements; }
    /// An entry per tensor: the untouched values of an input, or null.
    const std::vector<const std::byte*>& inputValues() const { return m_inputValues; }
    const std::byte* output() const;

    /// Restores the inputs that are overwritten in place.
    void restore() const;
    /// Also fills all results with NaN, and their guards with a pattern.
    void poison() const;
    bool areGuardsIntact() const;

private:
    std::span<std::byte> scratchOf(size_t tensor) const;

    ArenaLayout m_layout;
    std::unique_ptr<SharedMemory> m_inputs;
    std::unique_ptr<SharedMemory> m_scratch;
    const Graph* m_graph = nullptr;
    std::vector<Placement> m_placements;
    std::vector<const std::byte*> m_inputValues;
};

} // namespace opscope
