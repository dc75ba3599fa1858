// Copies each straight stretch of a function and adds a counter to it. The copies jump to one
// another, and a jump at the start of each original leads into its copy. Calls stay in the
// original, so return addresses, exceptions and backtraces are as without us. The counters lie at
// the GS register, which Linux programs leave unused, so each thread has its own.

#include "collector/binary/control_flow.h"
#include "collector/binary/x86/decoded.h"
#include "collector/binary/x86/x86.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

namespace opscope::x86 {
namespace {

constexpr size_t jumpBytes = 5;
constexpr uint8_t jumpOpcode = 0xE9;
constexpr uint8_t longBranchOpcode = 0x80; // After 0F, plus the condition.

using Stretch = std::span<const Instruction>;

/// Everything that a jump from outside these functions could reach, such as the way back from a
/// function's cold part. Any bytes that look like such a jump count: a wrong guess costs little.
std::set<uint64_t> sideEntrances(const Module& module,
                                 std::span<const FunctionCode* const> functions) {
    std::map<uint64_t, const FunctionCode*> byEnd;
    for (const FunctionCode* code : functions) {
        byEnd[code->instructions.back().end()] = code;
    }
    std::set<uint64_t> entrances;
    const auto note = [&](uint64_t from, uint64_t target) {
        const auto holder = byEnd.upper_bound(target);
        if (holder != byEnd.end() && holder->second->holds(target) &&
            !holder->second->holds(from)) {
            entrances.insert(target);
        }
    };
    for (const auto& segment : module.segments()) {
        const Bytes bytes = segment.isCode ? segment.bytes : Bytes();
        for (size_t i = 1; i + jumpBytes <= bytes.size(); ++i) {
            const uint64_t from = segment.address + i;
            if (bytes[i] == jumpOpcode ||
                (bytes[i - 1] == 0x0F && (bytes[i] & 0xF0) == longBranchOpcode)) {
                note(from, from + jumpBytes + module.read<int32_t>(from + 1));
            } else if (bytes[i] == 0xEB || (bytes[i] & 0xF0) == 0x70) {
                note(from, from + 2 + static_cast<int8_t>(bytes[i + 1]));
            }
        }
    }
    return entrances;
}

class Rewriter {
public:
    Rewriter(const Module& module, size_t firstCounter, std::set<uint64_t> entrances)
        : m_module(module), m_firstCounter(firstCounter), m_entrances(std::move(entrances)) {}

    void copy(const FunctionCode& code) {
        for (const BasicBlock& block : code.blocks) {
            Stretch rest = code.instructionsOf(block);
            // Where jumps are unknown, only what a single instruction covers is safe to overwrite.
            const bool isKnown = block.isReachable && !code.hasUnknownJumps;
            const bool isStart = &block == &code.blocks.front();
            while (!rest.empty()) {
                const bool mayCover = isKnown || (isStart && rest.data() == &code.instructions[0]);
                const size_t length = stretchLength(rest, mayCover);
                copy(rest.first(length), mayCover, block.isReachable || code.hasUnknownJumps);
                rest = rest.subspan(length);
            }
        }
    }

    CountingCode finish() {
        for (const auto& [field, target] : m_jumps) {
            if (const auto copy = m_copies.find(target); copy != m_copies.end()) {
                set(field, copy->second - (field + 4));
            } else {
                refer(field, field + 4, target);
            }
        }
        return std::move(m_out);
    }

private:
    static bool isBranch(const Decoded& decoded) {
        return (decoded.opcode & 0xF0) ==
               (decoded.opcode_map == ZYDIS_OPCODE_MAP_0F ? longBranchOpcode : 0x70);
    }

    /// Besides calls, these are the branches that have no long form, such as `jrcxz`.
    bool staysInPlace(const Instruction& each) const {
        return each.flow == Flow::Call || each.flow == Flow::Stop || each.callsKernel ||
               (each.flow == Flow::Branch && !isBranch(Decoded(m_module.bytesAt(each.address))));
    }

    size_t stretchLength(Stretch rest, bool mayCover) const {
        for (size_t i = 1; i < rest.size(); ++i) {
            // What follows padding is aligned because something jumps to it.
            const bool endsPadding = rest.front().isPadding && !rest[i].isPadding;
            const bool isFirstToFit =
                !mayCover && rest.front().length < jumpBytes && rest[i].length >= jumpBytes;
            if (staysInPlace(rest[i - 1]) || m_entrances.contains(rest[i].address) || endsPadding ||
                isFirstToFit) {
                return i;
            }
        }
        return rest.size();
    }

    void copy(Stretch stretch, bool mayCover, bool isCode) {
        const Instruction& last = stretch.back();
        const bool stays = staysInPlace(last);
        const uint64_t start = stretch.front().address;
        const uint64_t room = (stays ? last.address : last.end()) - start;
        m_copies[start] = m_out.code.size();
        if (isCode && room >= jumpBytes && (mayCover || stretch.front().length >= jumpBytes)) {
            m_out.entries.push_back({start, m_out.code.size()});
        }
        const auto flagsAreDead = std::ranges::find_if(stretch, &Instruction::setsFlags);
        if (flagsAreDead == stretch.end()) {
            countKeepingFlags(start);
        }
        for (auto each = stretch.begin(); each != stretch.end() - (stays ? 1 : 0); ++each) {
            if (each == flagsAreDead) {
                addCounterAccess({0x65, 0x48, 0xFF, 0x04, 0x25}); // inc qword [gs:counter]
                m_out.counted.push_back(start);
            }
            copy(*each);
        }
        if (stays) {
            add({jumpOpcode, 0, 0, 0, 0});
            refer(m_out.code.size() - 4, m_out.code.size(), last.address);
        } else if (last.flow == Flow::Next || last.flow == Flow::Branch) {
            jump({jumpOpcode}, last.end());
        }
    }

    void copy(const Instruction& each) {
        const Bytes bytes = m_module.bytesAt(each.address).first(each.length);
        const Decoded decoded(bytes);
        if (each.flow == Flow::Jump) {
            jump({jumpOpcode}, each.target);
        } else if (each.flow == Flow::Branch) {
            jump({0x0F, static_cast<uint8_t>(longBranchOpcode | (decoded.opcode & 0xF))},
                 each.target);
        } else if (!each.isPadding) {
            const size_t start = m_out.code.size();
            m_out.code.insert(m_out.code.end(), bytes.begin(), bytes.end());
            if ((decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0) {
                refer(start + decoded.raw.disp.offset, m_out.code.size(),
                      each.end() + decoded.raw.disp.value);
            }
        }
    }

    void countKeepingFlags(uint64_t address) {
        add({0x48, 0x8D, 0x64, 0x24, 0x80, 0x50});          // lea rsp, [rsp-128]; push rax
        addCounterAccess({0x65, 0x48, 0x8B, 0x04, 0x25});   // mov rax, [gs:counter]
        add({0x48, 0x8D, 0x40, 0x01});                      // lea rax, [rax+1]
        addCounterAccess({0x65, 0x48, 0x89, 0x04, 0x25});   // mov [gs:counter], rax
        add({0x58, 0x48, 0x8D, 0xA4, 0x24, 0x80, 0, 0, 0}); // pop rax; lea rsp, [rsp+128]
        m_out.counted.push_back(address);
    }

    void add(std::initializer_list<uint8_t> bytes) { m_out.code.insert(m_out.code.end(), bytes); }

    void addCounterAccess(std::initializer_list<uint8_t> opcode) {
        add(opcode);
        add({0, 0, 0, 0});
        set(m_out.code.size() - 4, (m_firstCounter + m_out.counted.size()) * sizeof(uint64_t));
    }

    /// To the target's copy, if it gets one.
    void jump(std::initializer_list<uint8_t> opcode, uint64_t target) {
        add(opcode);
        m_jumps.emplace_back(m_out.code.size(), target);
        add({0, 0, 0, 0});
    }

    void refer(size_t field, size_t instructionEnd, uint64_t target) {
        set(field, target - instructionEnd);
        m_out.references.push_back(field);
    }

    void set(size_t field, uint64_t value) {
        const auto low = static_cast<uint32_t>(value);
        std::memcpy(&m_out.code[field], &low, sizeof low);
    }

    const Module& m_module;
    size_t m_firstCounter;
    std::set<uint64_t> m_entrances;
    CountingCode m_out;
    std::map<uint64_t, size_t> m_copies;
    std::vector<std::pair<size_t, uint64_t>> m_jumps;
};

} // namespace

CountingCode X86::counting(const Module& module, std::span<const FunctionCode* const> functions,
                           size_t firstCounter) const {
    Rewriter rewriter(module, firstCounter, sideEntrances(module, functions));
    for (const FunctionCode* code : functions) {
        rewriter.copy(*code);
    }
    return rewriter.finish();
}

} // namespace opscope::x86
