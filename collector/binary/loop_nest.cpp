// A loop is a set of blocks that all lead to one another. Without its header, what still does is
// nested in it. Unlike a search for back edges, this also finds loops with several ways in.

#include "collector/binary/control_flow.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <set>

namespace opscope {
namespace {

using Blocks = std::vector<size_t>;

class LoopFinder {
public:
    explicit LoopFinder(FunctionCode& code)
        : m_code(code), m_predecessors(code.blocks.size()), m_isOpen(code.blocks.size()) {
        for (size_t from = 0; from < code.blocks.size(); ++from) {
            for (const size_t to : code.blocks[from].successors) {
                m_predecessors[to].push_back(from);
            }
        }
    }

    void findWithin(const Blocks& region, int parent) {
        for (Blocks& cycle : cyclesIn(region)) {
            if (parent != noLoop && dropCopiedLatches(cycle, m_code.loops[parent].blocks)) {
                findWithin(cycle, parent);
                continue;
            }
            const auto loop = static_cast<int>(m_code.loops.size());
            for (const size_t block : cycle) {
                m_code.blocks[block].loop = loop;
            }
            if (parent != noLoop) {
                m_code.loops[parent].hasChild = true;
            }
            const size_t header = headerOf(cycle, loop);
            m_code.loops.push_back({parent, false, header, cycle});
            std::erase(cycle, header);
            findWithin(cycle, loop);
        }
    }

private:
    /// The registers of a test that can end `loop`, and the step that the block adds to one of
    /// them.
    std::optional<std::pair<uint32_t, int64_t>> counterTestIn(size_t block,
                                                              const Blocks& loop) const {
        const auto body = m_code.instructionsOf(m_code.blocks[block]);
        const auto test =
            std::find_if(body.rbegin(), body.rend(), std::mem_fn(&Instruction::setsFlags));
        if (test == body.rend() ||
            std::ranges::all_of(m_code.blocks[block].successors, [&](size_t next) {
                return std::ranges::binary_search(loop, next);
            })) {
            return std::nullopt;
        }
        const auto step = std::find_if(test, body.rend(), [&](const Instruction& each) {
            return (each.writes & test->reads) != 0;
        });
        if (step == body.rend() || !step->result || step->result->first == noRegister ||
            step->writes != 1U << step->result->first) {
            return std::nullopt;
        }
        return std::pair(test->reads, step->result->constant);
    }

    /// To skip a test whose outcome it knows, a compiler copies the end of a loop, and lets the
    /// copy jump back to after that test. The cycle that this makes is no loop of its own.
    bool dropCopiedLatches(Blocks& cycle, const Blocks& around) const {
        std::set<std::pair<uint32_t, int64_t>> outerTests;
        for (const size_t block : around) {
            if (const auto test = counterTestIn(block, around);
                test && !std::ranges::binary_search(cycle, block)) {
                outerTests.insert(*test);
            }
        }
        return std::erase_if(cycle, [&](size_t block) {
                   const auto test = counterTestIn(block, around);
                   return test && outerTests.contains(*test);
               }) > 0;
    }

    size_t headerOf(const Blocks& cycle, int loop) const {
        const auto entered = std::ranges::find_if(cycle, [&](size_t block) {
            return block == 0 || std::ranges::any_of(m_predecessors[block], [&](size_t from) {
                       return m_code.blocks[from].isReachable && m_code.blocks[from].loop != loop;
                   });
        });
        return entered == cycle.end() ? cycle.front() : *entered;
    }

    /// Walks depth first through the open blocks, and adds each when it is done with it.
    template <class Neighbours>
    void walk(size_t start, Neighbours neighboursOf, Blocks& finished) {
        std::vector<std::pair<size_t, size_t>> path;
        const auto enter = [&](size_t block) {
            if (m_isOpen[block]) {
                m_isOpen[block] = false;
                path.emplace_back(block, 0);
            }
        };
        for (enter(start); !path.empty();) {
            auto& [block, next] = path.back();
            if (const Blocks& neighbours = neighboursOf(block); next < neighbours.size()) {
                enter(neighbours[next++]);
            } else {
                finished.push_back(block);
                path.pop_back();
            }
        }
    }

    void open(const Blocks& region) {
        for (const size_t block : region) {
            m_isOpen[block] = true;
        }
    }

    /// Kosaraju's strongly connected components, without those that hold no cycle.
    std::vector<Blocks> cyclesIn(const Blocks& region) {
        Blocks order;
        open(region);
        for (const size_t block : region) {
            walk(block, [&](size_t at) -> auto& { return m_code.blocks[at].successors; }, order);
        }
        std::vector<Blocks> cycles;
        open(region);
        for (const size_t block : order | std::views::reverse) {
            Blocks component;
            walk(block, [&](size_t at) -> auto& { return m_predecessors[at]; }, component);
            if (component.size() > 1 ||
                (component.size() == 1 && std::ranges::count(m_predecessors[block], block) > 0)) {
                std::ranges::sort(component);
                cycles.push_back(std::move(component));
            }
        }
        std::ranges::sort(cycles);
        return cycles;
    }

    FunctionCode& m_code;
    std::vector<Blocks> m_predecessors;
    std::vector<bool> m_isOpen;
};

} // namespace

const char* CodeLoop::level() const {
    if (parent == noLoop) {
        return hasChild ? "Outermost" : "Single";
    }
    return hasChild ? "InBetween" : "Innermost";
}

void findLoops(FunctionCode& code) {
    Blocks all(code.blocks.size());
    std::iota(all.begin(), all.end(), 0);
    LoopFinder(code).findWithin(all, noLoop);
}

} // namespace opscope
