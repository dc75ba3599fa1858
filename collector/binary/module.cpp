#include "collector/binary/module.h"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <filesystem>
#include <fmt/core.h>

namespace opscope {
namespace {

// Separate debug files are found by build id, and never fetched from a server.
const Dwfl_Callbacks localFilesOnly{.find_debuginfo = dwfl_build_id_find_debuginfo,
                                    .section_address = dwfl_offline_section_address};

/// Of several names for one function, the public one has the fewest leading underscores.
auto preferenceOf(const Function& function) {
    const std::string_view name = function.symbol == nullptr ? "" : function.symbol;
    return std::tuple(function.start, name.empty(), name.find_first_not_of('_'), name.size(), name);
}

} // namespace

Module::Module(const std::string& path)
    : m_path(path), m_session(dwfl_begin(&localFilesOnly), dwfl_end) {
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
        m_handle = dwfl_report_elf(m_session.get(), path.c_str(), path.c_str(), -1, 0, true);
    }
    dwfl_report_end(m_session.get(), nullptr, nullptr);
    GElf_Addr bias = 0;
    Elf* elf = m_handle == nullptr ? nullptr : dwfl_module_getelf(m_handle, &bias);
    GElf_Ehdr header{};
    if (gelf_getehdr(elf, &header) == nullptr) {
        return;
    }
    m_instructionSet = instructionSetFor(header.e_machine);
    readSegments(elf);
    readSymbols();
    readImports(elf);

    std::erase_if(m_functions, [&](const Function& function) {
        return function.end <= function.start ||
               bytesAt(function.start).size() < function.end - function.start;
    });
    std::ranges::sort(m_functions, {}, preferenceOf);
    uint64_t covered = 0;
    std::erase_if(m_functions, [&](const Function& function) {
        const bool overlaps = function.start < covered;
        covered = overlaps ? covered : function.end;
        return overlaps;
    });
}

void Module::readSegments(Elf* elf) {
    size_t size = 0;
    const auto* image = reinterpret_cast<const uint8_t*>(elf_rawfile(elf, &size));
    std::optional<uint64_t> unwindIndex;
    GElf_Phdr header{};
    for (int i = 0; gelf_getphdr(elf, i, &header) != nullptr; ++i) {
        if (header.p_type == PT_LOAD && header.p_offset <= size &&
            header.p_filesz <= size - header.p_offset) {
            m_segments.push_back({header.p_vaddr, header.p_offset,
                                  Bytes(image + header.p_offset, header.p_filesz),
                                  (header.p_flags & PF_X) != 0});
        } else if (header.p_type == PT_GNU_EH_FRAME) {
            unwindIndex = header.p_vaddr;
        }
    }
    if (unwindIndex) {
        readUnwindIndex(*unwindIndex);
    }
}

// .eh_frame_hdr pairs each function's start with its record in .eh_frame, which has its length.
void Module::readUnwindIndex(uint64_t index) {
    constexpr std::array<uint8_t, 4> usualEncoding{
        1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
    if (read<std::array<uint8_t, 4>>(index) != usualEncoding) {
        return;
    }
    const size_t count = std::min<size_t>(read<uint32_t>(index + 8), bytesAt(index).size() / 8);
    for (size_t i = 0; i < count; ++i) {
        const uint64_t start = index + read<int32_t>(index + 12 + 8 * i);
        const uint64_t range = index + read<int32_t>(index + 16 + 8 * i) + 8;
        if (range + read<int32_t>(range) == start) {
            m_functions.push_back({start, start + read<uint32_t>(range + 4)});
        }
    }
}

void Module::readSymbols() {
    const int count = dwfl_module_getsymtab(m_handle);
    for (int i = 0; i < count; ++i) {
        GElf_Sym symbol{};
        GElf_Addr address = 0;
        const char* name =
            dwfl_module_getsym_info(m_handle, i, &symbol, &address, nullptr, nullptr, nullptr);
        if (name != nullptr && *name != '\0' && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            symbol.st_shndx != SHN_UNDEF) {
            m_functions.push_back({address, address + symbol.st_size, name});
        }
    }
}

void Module::readImports(Elf* elf) {
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
         section = elf_nextscn(elf, section)) {
        GElf_Shdr header{};
        GElf_Shdr linked{};
        gelf_getshdr(section, &header);
        Elf_Scn* symbols = elf_getscn(elf, header.sh_link);
        gelf_getshdr(symbols, &linked);
        GElf_Rela relocation{};
        GElf_Sym symbol{};
        GElf_Dyn setting{};
        Elf_Data* data = header.sh_type == SHT_RELA || header.sh_type == SHT_DYNAMIC
                             ? elf_getdata(section, nullptr)
                             : nullptr;
        for (int i = 0; gelf_getrela(data, i, &relocation) != nullptr; ++i) {
            const auto index = static_cast<int>(GELF_R_SYM(relocation.r_info));
            if (index != 0 && gelf_getsym(elf_getdata(symbols, nullptr), index, &symbol)) {
                m_imports[relocation.r_offset] = elf_strptr(elf, linked.sh_link, symbol.st_name);
            }
        }
        for (int i = 0; gelf_getdyn(data, i, &setting) != nullptr; ++i) {
            m_hasTextRelocations |= setting.d_tag == DT_TEXTREL;
        }
    }
}

std::optional<uint64_t> Module::addressOfOffset(uint64_t offset) const {
    for (const Segment& segment : m_segments) {
        if (segment.isCode && offset - segment.offset < segment.bytes.size()) {
            return segment.address + (offset - segment.offset);
        }
    }
    return std::nullopt;
}

Bytes Module::bytesAt(uint64_t address) const {
    for (const Segment& segment : m_segments) {
        if (address - segment.address < segment.bytes.size()) {
            return segment.bytes.subspan(address - segment.address);
        }
    }
    return {};
}

const Function* Module::functionAt(uint64_t address) const {
    const auto found = std::ranges::upper_bound(m_functions, address, {}, &Function::end);
    return found != m_functions.end() && found->start <= address ? &*found : nullptr;
}

std::string Module::nameOf(const Function& function) const {
    if (function.symbol == nullptr) {
        return fmt::format("{}+{:#x}", name(), function.start);
    }
    const std::string symbol(function.symbol, std::strcspn(function.symbol, "@"));
    // The demangler would take a C function called `f` for the type float.
    return symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
}

const char* Module::importAt(uint64_t slot) const {
    const auto found = m_imports.find(slot);
    return found == m_imports.end() ? nullptr : found->second;
}

} // namespace opscope
