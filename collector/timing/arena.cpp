#include "collector/timing/arena.h"

#include "kernels/quant/types.h"
#include "kernels/reference/inputs.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace opscope {
namespace {

constexpr uint64_t alignment = 64;
constexpr uint64_t pageBytes = 4096;
constexpr uint64_t guardBytes = OPSCOPE_GUARD_BYTES;
constexpr uint64_t mostSparseRingBytes = uint64_t{2} << 30;
constexpr auto guardPattern = std::byte{0xA5};
// All ones is a NaN in every floating-point type.
constexpr auto poisonPattern = std::byte{0xFF};

uint64_t roundUp(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

std::vector<bool> writtenTensors(const Graph& graph) {
    std::vector<bool> written(graph.tensors.size());
    for (size_t i = 0; i < graph.tensors.size(); ++i) {
        const auto& tensor = graph.tensors[i];
        if (!tensor.isInput() && !tensor.isView()) {
            written[tensor.viewOf >= 0 ? tensor.viewOf : i] = true;
        }
    }
    // The output is read back, and so must be writable, even if it is only a view of an input.
    written[graph.output().viewOf >= 0 ? graph.output().viewOf : graph.tensors.size() - 1] = true;
    return written;
}

/// Each copy starts on a block and on a cache line. Zero for a tensor that is not in the ring.
uint64_t copyStrideOf(const Tensor& tensor, bool isWritten) {
    if (!tensor.isInput() || !tensor.isWeight || isWritten) {
        return 0;
    }
    return roundUp(tensor.bytes, std::lcm(alignment, findType(tensor.type)->blockBytes));
}

uint64_t scratchBytesOf(const Tensor& tensor) {
    return roundUp(tensor.bytes, alignment) + 2 * guardBytes;
}

} // namespace

uint64_t weightBytes(const Graph& graph) {
    const auto written = writtenTensors(graph);
    uint64_t bytes = 0;
    for (size_t i = 0; i < graph.tensors.size(); ++i) {
        bytes += copyStrideOf(graph.tensors[i], written[i]);
    }
    return bytes;
}

int ringCopies(const Graph& graph, uint64_t cacheBytes, int mostCopies) {
    const uint64_t bytes = weightBytes(graph);
    if (bytes == 0) {
        return 1;
    }
    const auto copiesOf = [&](uint64_t each) { return (2 * cacheBytes + each - 1) / each; };
    uint64_t copies = copiesOf(bytes);
    // A product with a few experts reads only those, and they alone must outgrow the cache.
    if (graph.flop && graph.bytes >= 1 && graph.bytes < static_cast<double>(bytes)) {
        const uint64_t wanted = copiesOf(static_cast<uint64_t>(graph.bytes));
        copies = std::max(copies, std::min(wanted, mostSparseRingBytes / bytes));
    }
    // The sides take turns on one cursor. In an even ring each could keep to its own copies.
    return static_cast<int>(std::min<uint64_t>(copies, mostCopies) | 1);
}

void ArenaLayout::add(const Graph& graph, int copies) {
    const auto written = writtenTensors(graph);
    uint64_t scratchBytes = pageBytes;
    for (size_t i = 0; i < graph.tensors.size(); ++i) {
        const auto& tensor = graph.tensors[i];
        if (tensor.isInput()) {
            auto& bytes = m_streams[inputStreamName(graph, i)].bytes;
            bytes = std::max(bytes, (copies - 1) * copyStrideOf(tensor, written[i]) + tensor.bytes);
        }
        scratchBytes += written[i] ? scratchBytesOf(tensor) : 0;
    }
    m_scratchBytes = std::max(m_scratchBytes, scratchBytes);
}

uint64_t ArenaLayout::bytes() const {
    uint64_t bytes = m_scratchBytes;
    for (const auto& stream : m_streams) {
        bytes += stream.second.bytes;
    }
    return bytes;
}

Arena::Arena(ArenaLayout layout) : m_layout(std::move(layout)) {
    uint64_t end = 0;
    for (auto& [name, stream] : m_layout.m_streams) {
        stream.offset = end;
        end += roundUp(stream.bytes, pageBytes);
    }
    m_inputs = std::make_unique<SharedMemory>(end);
    m_scratch = std::make_unique<SharedMemory>(m_layout.m_scratchBytes);
}

void Arena::select(const Graph& graph, uint64_t shift) {
    m_graph = &graph;
    m_placements.assign(graph.tensors.size(), {});
    m_inputValues.assign(graph.tensors.size(), nullptr);
    const auto written = writtenTensors(graph);
    uint64_t scratchEnd = shift;
    for (size_t i = 0; i < graph.tensors.size(); ++i) {
        const auto& tensor = graph.tensors[i];
        if (tensor.isInput()) {
            auto& stream = m_layout.m_streams.at(inputStreamName(graph, i));
            const auto memory = m_inputs->bytes().subspan(stream.offset, stream.bytes);
            if (!std::exchange(stream.isFilled, true)) {
                fillInput(graph, i, memory);
            }
            m_inputValues[i] = memory.data();
            m_placements[i] = {false, stream.offset, copyStrideOf(tensor, written[i])};
        }
        if (written[i]) {
            m_placements[i] = {true, scratchEnd + guardBytes, 0};
            scratchEnd += scratchBytesOf(tensor);
        }
    }
}

std::span<std::byte> Arena::scratchOf(size_t tensor) const {
    return m_scratch->bytes().subspan(m_placements[tensor].offset, m_graph->tensors[tensor].bytes);
}

const std::byte* Arena::output() const {
    const Tensor& output = m_graph->output();
    return scratchOf(output.viewOf >= 0 ? output.viewOf : m_placements.size() - 1).data() +
           output.viewOffset;
}

void Arena::restore() const {
    for (size_t i = 0; i < m_placements.size(); ++i) {
        if (m_placements[i].inScratch && m_inputValues[i] != nullptr) {
            std::memcpy(scratchOf(i).data(), m_inputValues[i], scratchOf(i).size());
        }
    }
}

void Arena::poison() const {
    for (size_t i = 0; i < m_placements.size(); ++i) {
        if (m_placements[i].inScratch) {
            const auto memory = scratchOf(i);
            std::fill_n(memory.data() - guardBytes, guardBytes, guardPattern);
            std::fill_n(memory.data(), memory.size(), poisonPattern);
            std::fill_n(memory.data() + memory.size(), guardBytes, guardPattern);
        }
    }
    restore();
}

bool Arena::areGuardsIntact() const {
    const auto isIntact = [](const std::byte* guard) {
        return std::count(guard, guard + guardBytes, guardPattern) == ptrdiff_t{guardBytes};
    };
    for (size_t i = 0; i < m_placements.size(); ++i) {
        if (m_placements[i].inScratch && !(isIntact(scratchOf(i).data() - guardBytes) &&
                                           isIntact(scratchOf(i).data() + scratchOf(i).size()))) {
            return false;
        }
    }
    return true;
}

} // namespace opscope
