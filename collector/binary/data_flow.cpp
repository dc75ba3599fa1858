// Runs one iteration on symbols. A first pass finds what each register gains in it, and a second
// then knows the step of every address.

#include "collector/binary/data_flow.h"

#include <algorithm>
#include <set>

namespace opscope {
namespace {

/// In rising order: a value is as unruly as its worst term.
enum class Change { None, KnownStep, SteadyStep, Unknown, Loaded };

struct Symbol {
    Change change = Change::None;
    uint64_t step = 0;
};

/// A sum of multiples of symbols. It wraps around, as registers do.
struct Value {
    std::map<size_t, uint64_t> terms;
    uint64_t constant = 0;

    void add(const Value& other, uint64_t factor) {
        constant += other.constant * factor;
        for (const auto& [symbol, multiple] : other.terms) {
            terms[symbol] += multiple * factor;
            if (terms[symbol] == 0) {
                terms.erase(symbol);
            }
        }
    }
};

struct Stream {
    Symbol movement;
    std::set<std::pair<uint64_t, int>> accesses; ///< Offset and size.

    Stride stride() const {
        uint64_t touched = 0;
        for (const auto& access : accesses) {
            touched += access.second;
        }
        const uint64_t step = std::min(movement.step, -movement.step);
        switch (movement.change) {
        case Change::None:
            return Stride::Fixed;
        case Change::KnownStep:
            return step == 0                    ? Stride::Fixed
                   : touched >= step - step / 4 ? Stride::Contiguous
                                                : Stride::Constant;
        case Change::SteadyStep:
            return Stride::Constant;
        case Change::Unknown:
            return Stride::Unknown;
        default:
            return Stride::Indirect;
        }
    }
};

class Iteration {
public:
    using Registers = std::array<Symbol, mostRegisters>;
    using Place = std::pair<std::map<size_t, uint64_t>, uint64_t>;

    /// `stored` are the fixed places that the loop writes, such as a counter on the stack.
    Iteration(const Registers& atStart, uint32_t lostToNested, std::set<Place> stored)
        : m_symbols(atStart.begin(), atStart.end()), m_lostToNested(lostToNested),
          m_stored(std::move(stored)) {
        for (size_t i = 0; i < m_values.size(); ++i) {
            m_values[i].terms[i] = 1;
        }
    }

    void run(const Instruction& instruction, BodyInstruction& traced) {
        Change input = instruction.memory ? access(*instruction.memory, traced) : Change::None;
        for (int name = 0; name < mostRegisters; ++name) {
            if ((instruction.reads >> name & 1) != 0) {
                input = std::max(input, movementOf(m_values[name]).change);
            }
        }
        traced.worksOnData = input == Change::Loaded && !instruction.usesVectorRegisters &&
                             instruction.flow == Flow::Next;
        if (instruction.writes == 0) {
            return;
        }
        const bool isUnruly = input == Change::KnownStep || input == Change::SteadyStep;
        const Change output = instruction.usesVectorRegisters  ? Change::Loaded
                              : instruction.flow == Flow::Call ? Change::Unknown
                              : !isUnruly                      ? input
                              : instruction.multipliesIntegers ? Change::SteadyStep
                                                               : Change::Unknown;
        const Value result = instruction.result ? valueOf(*instruction.result) : fresh(output);
        for (int name = 0; name < mostRegisters; ++name) {
            if ((instruction.writes >> name & 1) != 0) {
                m_values[name] = result;
            }
        }
    }

    /// How each register changes from the start of one iteration to the next.
    Registers changes() const {
        Registers registers;
        for (size_t name = 0; name < registers.size(); ++name) {
            Value gain = m_values[name];
            gain.add({{{name, 1}}}, -1);
            const Change change = movementOf(gain).change;
            registers[name] = (m_lostToNested >> name & 1) != 0 ? Symbol{Change::Unknown}
                              : change != Change::None ? Symbol{std::max(change, Change::Unknown)}
                              : !gain.terms.empty()    ? Symbol{Change::SteadyStep}
                              : gain.constant != 0     ? Symbol{Change::KnownStep, gain.constant}
                                                       : Symbol{};
        }
        return registers;
    }

    const std::set<Place>& stored() const { return m_stored; }
    const auto& streams() const { return m_streams; }

private:
    Value fresh(Change change) {
        m_symbols.push_back({change});
        return {{{m_symbols.size() - 1, 1}}};
    }

    Value valueOf(const Sum& sum) const {
        Value value{.constant = static_cast<uint64_t>(sum.constant)};
        if (sum.first != noRegister) {
            value.add(m_values[sum.first], sum.firstScale);
        }
        if (sum.second != noRegister) {
            value.add(m_values[sum.second], sum.secondScale);
        }
        return value;
    }

    Symbol movementOf(const Value& value) const {
        Symbol movement;
        for (const auto& [symbol, multiple] : value.terms) {
            movement.change = std::max(movement.change, m_symbols[symbol].change);
            movement.step += m_symbols[symbol].step * multiple;
        }
        return movement;
    }

    /// Returns how what it loads changes.
    Change access(const MemoryAccess& memory, BodyInstruction& traced) {
        Value address = valueOf(memory.address);
        if (memory.gathers) {
            address.add(fresh(Change::Loaded), 1);
        }
        Stream& stream = m_streams[address.terms];
        stream.movement = movementOf(address);
        stream.accesses.emplace(address.constant, memory.bytes);
        traced.movesAddress = stream.movement.change != Change::None;
        if (traced.movesAddress) {
            return memory.loads ? Change::Loaded : Change::None;
        }
        const Place place(address.terms, address.constant);
        if (memory.stores) {
            m_stored.insert(place);
        }
        return memory.loads && m_stored.contains(place) ? Change::Unknown : Change::None;
    }

    std::vector<Symbol> m_symbols; ///< The first are the registers at the start.
    std::array<Value, mostRegisters> m_values;
    uint32_t m_lostToNested;
    std::set<Place> m_stored;
    std::map<std::map<size_t, uint64_t>, Stream> m_streams;
};

} // namespace

DataFlow traceLoop(const FunctionCode& code, int loop, std::span<const size_t> instructions) {
    DataFlow flow;
    Iteration::Registers registers;
    uint32_t written = 0;
    for (const size_t index : instructions) {
        flow.body.push_back({index});
        written |= code.instructions[index].writes;
    }
    const size_t start = code.blocks[code.loops[loop].header].first;
    std::ranges::rotate(flow.body,
                        std::ranges::lower_bound(flow.body, start, {}, &BodyInstruction::index));
    uint32_t lostToNested = 0;
    for (const size_t block : code.loops[loop].blocks) {
        for (const Instruction& each : code.instructionsOf(code.blocks[block])) {
            lostToNested |= code.blocks[block].loop != loop ? each.writes : 0;
        }
    }
    for (int name = 0; name < mostRegisters; ++name) {
        registers[name].change =
            ((written | lostToNested) >> name & 1) != 0 ? Change::Unknown : Change::None;
    }
    const auto runOnce = [&](Iteration iteration) {
        for (BodyInstruction& each : flow.body) {
            iteration.run(code.instructions[each.index], each);
        }
        return iteration;
    };
    const Iteration first = runOnce({registers, lostToNested, {}});
    const Iteration second = runOnce({first.changes(), lostToNested, first.stored()});
    for (const auto& [terms, stream] : second.streams()) {
        ++flow.streams.at(static_cast<size_t>(stream.stride()));
    }
    return flow;
}

} // namespace opscope
