#include "collector/binary/source_map.h"

#include <algorithm>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <filesystem>

namespace opscope {
namespace {

/// Searches every unit, since Clang writes no index of addresses.
std::optional<Dwarf_Die> unitAt(const Module& module, uint64_t address) {
    Dwarf_Addr bias = 0;
    Dwarf* dwarf = dwfl_module_getdwarf(module.handle(), &bias);
    Dwarf_Die unit{};
    for (Dwarf_CU* at = nullptr;
         dwarf != nullptr &&
         dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (dwarf_haspc(&unit, address) == 1) {
            return unit;
        }
    }
    return std::nullopt;
}

std::optional<Dwarf_Die> functionAt(Dwarf_Die& unit, uint64_t address) {
    struct Search {
        uint64_t address;
        std::optional<Dwarf_Die> found;
    } search{address};
    const auto visit = [](Dwarf_Die* function, void* state) -> int {
        auto& wanted = *static_cast<Search*>(state);
        if (dwarf_haspc(function, wanted.address) == 1) {
            wanted.found = *function;
        }
        return wanted.found ? DWARF_CB_ABORT : DWARF_CB_OK;
    };
    dwarf_getfuncs(&unit, visit, &search, 0);
    return search.found;
}

/// The blocks and inlined calls within a function, read once for all of its addresses.
struct Scope {
    Dwarf_Die die;
    std::vector<std::pair<Dwarf_Addr, Dwarf_Addr>> ranges;
    std::optional<std::vector<Scope>> inner;

    Scope* innerAt(uint64_t address) {
        if (!inner) {
            inner.emplace();
            Dwarf_Die child{};
            for (int end = dwarf_child(&die, &child); end == 0;
                 end = dwarf_siblingof(&child, &child)) {
                Scope scope{child};
                Dwarf_Addr base = 0;
                Dwarf_Addr low = 0;
                Dwarf_Addr high = 0;
                for (ptrdiff_t at = 0; (at = dwarf_ranges(&child, at, &base, &low, &high)) > 0;) {
                    scope.ranges.emplace_back(low, high);
                }
                if (!scope.ranges.empty()) {
                    inner->push_back(std::move(scope));
                }
            }
        }
        const auto found = std::ranges::find_if(*inner, [&](const Scope& scope) {
            return std::ranges::any_of(scope.ranges, [&](const auto& range) {
                return range.first <= address && address < range.second;
            });
        });
        return found == inner->end() ? nullptr : &*found;
    }
};

std::string textOf(const char* text) { return text == nullptr ? "" : text; }

Dwarf_Word numberOf(Dwarf_Die& die, int attribute) {
    Dwarf_Attribute value{};
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&die, attribute, &value), &number);
    return number;
}

SourceStack stackAt(Dwarf_Die& unit, Scope* function, uint64_t address) {
    Dwarf_Attribute folder{};
    Dwarf_Files* files = nullptr;
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    if (line == nullptr || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
        return {};
    }
    const std::filesystem::path base =
        textOf(dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &folder)));
    SourceStack stack(1);
    for (Scope* scope = function; scope != nullptr; scope = scope->innerAt(address)) {
        if (Dwarf_Die& call = scope->die; dwarf_tag(&call) == DW_TAG_inlined_subroutine) {
            stack.back().file = base / textOf(dwarf_filesrc(files, numberOf(call, DW_AT_call_file),
                                                            nullptr, nullptr));
            stack.back().line = static_cast<int>(numberOf(call, DW_AT_call_line));
            stack.push_back({dwarf_dieoffset(&call), textOf(dwarf_diename(&call))});
        }
    }
    stack.back().file = base / textOf(dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &stack.back().line);
    return stack;
}

} // namespace

std::string SourceFrame::place() const {
    return file.substr(file.rfind('/') + 1) + ":" + std::to_string(line);
}

std::vector<SourceStack> sourcesOf(const Module& module, std::span<const uint64_t> addresses) {
    std::vector<SourceStack> stacks(addresses.size());
    auto unit = addresses.empty() ? std::nullopt : unitAt(module, addresses.front());
    if (unit) {
        const auto die = functionAt(*unit, addresses.front());
        Scope function{die.value_or(Dwarf_Die{})};
        std::ranges::transform(addresses, stacks.begin(), [&](uint64_t address) {
            return stackAt(*unit, die ? &function : nullptr, address);
        });
    }
    return stacks;
}

size_t sharedDepth(std::span<const SourceStack> stacks) {
    constexpr double nearlyAll = 0.85;
    for (size_t depth = 1;; ++depth) {
        std::map<uint64_t, double> counts;
        double most = 0;
        for (const SourceStack& stack : stacks) {
            if (depth < stack.size()) {
                most = std::max(most, ++counts[stack[depth].scope]);
            }
        }
        if (most == 0 || most < nearlyAll * static_cast<double>(stacks.size())) {
            return depth - 1;
        }
    }
}

} // namespace opscope
