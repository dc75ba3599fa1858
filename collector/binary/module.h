#pragma once

#include "collector/binary/instruction_set.h"

#include <cstring>
#include <map>
#include <memory>

struct Dwfl;
struct Dwfl_Module;
struct Elf;

namespace opscope {

struct Function {
    uint64_t start = 0;
    uint64_t end = 0;
    const char* symbol = nullptr; ///< Null where the file was stripped of it.
};

/// A program or shared library. Addresses are those of the file, as `objdump` prints them.
class Module {
public:
    struct Segment {
        uint64_t address = 0;
        uint64_t offset = 0;
        Bytes bytes;
        bool isCode = false;
    };

    /// A file that is gone, or is not ELF, gives a module without functions.
    explicit Module(const std::string& path);

    const std::string& path() const { return m_path; }
    std::string name() const { return m_path.substr(m_path.rfind('/') + 1); }
    /// Null on a processor that is not known.
    const InstructionSet* instructionSet() const { return m_instructionSet; }
    /// Whether the loader writes into its code.
    bool hasTextRelocations() const { return m_hasTextRelocations; }

    const std::vector<Segment>& segments() const { return m_segments; }
    std::optional<uint64_t> addressOfOffset(uint64_t offset) const;
    /// Up to the end of their segment; empty where the file has none.
    Bytes bytesAt(uint64_t address) const;
    /// Zero where the file has none.
    template <class Value>
    Value read(uint64_t address) const {
        Value value{};
        if (const Bytes bytes = bytesAt(address); bytes.size() >= sizeof value) {
            std::memcpy(&value, bytes.data(), sizeof value);
        }
        return value;
    }

    /// From the symbols and the unwinding tables, which stripping keeps. Ascending and disjoint.
    const std::vector<Function>& functions() const { return m_functions; }
    const Function* functionAt(uint64_t address) const;
    /// Demangled, or else the module's name and an address.
    std::string nameOf(const Function& function) const;
    /// The symbol whose address the loader writes to `slot`; null if none.
    const char* importAt(uint64_t slot) const;

    /// For its debug information; null if the file cannot be read.
    Dwfl_Module* handle() const { return m_handle; }

private:
    void readSegments(Elf* elf);
    void readUnwindIndex(uint64_t index);
    void readSymbols();
    void readImports(Elf* elf);

    std::string m_path;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> m_session;
    Dwfl_Module* m_handle = nullptr;
    const InstructionSet* m_instructionSet = nullptr;
    bool m_hasTextRelocations = false;
    std::vector<Segment> m_segments;
    std::vector<Function> m_functions;
    std::map<uint64_t, const char*> m_imports;
};

} // namespace opscope
