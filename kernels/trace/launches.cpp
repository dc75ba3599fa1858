#include "kernels/trace/launches.h"

#include <algorithm>
#include <cxxabi.h>
#include <fmt/core.h>
#include <memory>

namespace opscope::trace {
namespace {

struct Total {
    const Launch* first;
    uint64_t ns = 0;
    int launches = 0;
};

std::string sizeText(const std::array<int, 3>& size) {
    return fmt::format("{}x{}x{}", size[0], size[1], size[2]);
}

std::string withoutNamespaces(std::string name) {
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    for (size_t found = 0; (found = name.find(anonymous)) != std::string::npos;) {
        name.erase(found, anonymous.size());
    }
    for (size_t found = 0; (found = name.find("::")) != std::string::npos;) {
        const size_t start = name.find_last_of(" <(,", found) + 1;
        name.erase(start, found + 2 - start);
    }
    return name;
}

} // namespace

std::string kernelName(const std::string& symbol) {
    const std::unique_ptr<char, decltype(&std::free)> demangled(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    std::string name = withoutNamespaces(demangled ? demangled.get() : symbol);
    int depth = 0;
    const auto parameters = std::ranges::find_if(name, [&](char letter) {
        depth += (letter == '<' ? 1 : 0) - (letter == '>' ? 1 : 0);
        return letter == '(' && depth == 0;
    });
    name.erase(parameters, name.end());
    return name.starts_with("void ") ? name.substr(5) : name;
}

double spanUs(const std::vector<Launch>& launches, int repetitions) {
    const uint64_t ns = std::ranges::max(launches, {}, &Launch::endNs).endNs -
                        std::ranges::min(launches, {}, &Launch::startNs).startNs;
    return static_cast<double>(ns) / 1000 / repetitions;
}

std::vector<std::pair<std::string, std::string>> factsOf(std::vector<Launch> launches,
                                                         int repetitions) {
    std::ranges::sort(launches, {}, &Launch::endNs);
    std::vector<Total> totals;
    uint64_t previousEnd = 0;
    for (const Launch& launch : launches) {
        auto total = std::ranges::find_if(totals, [&](const Total& known) {
            return known.first->symbol == launch.symbol && known.first->grid == launch.grid;
        });
        total = total != totals.end() ? total : totals.insert(total, {&launch});
        total->ns += launch.endNs - std::max(launch.startNs, previousEnd);
        ++total->launches;
        previousEnd = launch.endNs;
    }

    std::vector<std::pair<std::string, std::string>> facts;
    std::vector<std::string> seen;
    std::string names;
    for (const auto& [first, ns, count] : totals) {
        const std::string name = kernelName(first->symbol);
        if (std::ranges::find(seen, name) == seen.end()) {
            names += (seen.empty() ? "" : "; ") + name;
            seen.push_back(name);
        }
        facts.emplace_back(
            fmt::format("kernel {}", facts.size() + 1),
            fmt::format("{}: {:.2f} us{}, grid {}, block {}, {} registers, {} bytes of shared "
                        "memory, occupancy {:.0f}%",
                        name, static_cast<double>(ns) / 1000 / repetitions,
                        count == repetitions
                            ? ""
                            : fmt::format(" in {:.3g} launches", 1.0 * count / repetitions),
                        sizeText(first->grid), sizeText(first->block), first->registers,
                        first->sharedBytes, 100 * first->occupancy));
    }
    facts.emplace_back("kernels", names);
    facts.emplace_back("graph replay",
                       std::ranges::all_of(launches, &Launch::isFromGraph) ? "yes" : "no");
    return facts;
}

} // namespace opscope::trace
