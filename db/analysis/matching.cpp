#include "db/analysis/matching.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <set>
#include <unordered_map>

namespace opscope {
namespace {

constexpr std::array sideNames{"before", "after"};
constexpr size_t none = SIZE_MAX;

std::string_view deviceOf(const ResultKey& key) {
    std::string_view backend = key.backend;
    if (backend.ends_with(":0")) {
        backend.remove_suffix(2);
    }
    return backend;
}

/// Where a case ran.
struct Place {
    std::string_view device;
    std::optional<int> threads;

    bool operator<(const Place& other) const {
        return std::tie(device, threads) < std::tie(other.device, other.threads);
    }
    bool mayBe(const Place& other) const {
        return (device == other.device || device.empty() || other.device.empty()) &&
               (threads == other.threads || !threads || !other.threads);
    }
};

using Repeats = std::vector<size_t>;
using Places = std::map<Place, Repeats>;

class Matcher {
public:
    Matcher(const Run& before, const Run& after)
        : m_results{&before.results, &after.results}, m_partners(after.results.size(), none) {
        findRenamedDevice();
    }

    Matching match() && {
        std::unordered_map<std::string_view, size_t> numbers;
        std::vector<std::array<Repeats, 2>> cases;
        for (size_t side = 0; side < 2; ++side) {
            for (size_t i = 0; i < m_results[side]->size(); ++i) {
                const size_t number =
                    numbers.try_emplace(keyAt(side, i).caseText, cases.size()).first->second;
                cases.resize(numbers.size());
                cases[number][side].push_back(i);
            }
        }
        for (const auto& [before, after] : cases) {
            matchCase({placesOf(0, before), placesOf(1, after)});
        }
        for (size_t after = 0; after < m_partners.size(); ++after) {
            if (m_partners[after] != none) {
                m_matching.pairs.emplace_back(m_partners[after], after);
            }
        }
        return std::move(m_matching);
    }

private:
    const ResultKey& keyAt(size_t side, size_t index) const {
        return (*m_results[side])[index].key;
    }

    void findRenamedDevice() {
        std::array<std::set<std::string_view>, 2> devices;
        for (size_t side = 0; side < 2; ++side) {
            for (const Result& result : *m_results[side]) {
                devices[side].insert(deviceOf(result.key));
            }
            devices[side].erase("");
        }
        std::erase_if(devices[0], [&](std::string_view name) { return devices[1].erase(name); });
        if (devices[0].size() == 1 && devices[1].size() == 1) {
            m_renamed = {*devices[0].begin(), *devices[1].begin()};
        }
    }

    Places placesOf(size_t side, const Repeats& indices) const {
        Places places;
        for (const size_t index : indices) {
            const ResultKey& key = keyAt(side, index);
            const std::string_view device = deviceOf(key);
            places[{device == m_renamed[side] ? m_renamed[0] : device, key.threads}].push_back(
                index);
        }
        return places;
    }

    static const Places::value_type* onlyCandidate(const Place& place, const Places& others) {
        const auto agrees = [&](const auto& other) { return place.mayBe(other.first); };
        const auto first = std::ranges::find_if(others, agrees);
        const bool isOnly =
            first != others.end() && std::none_of(std::next(first), others.end(), agrees);
        return isOnly ? &*first : nullptr;
    }

    void matchCase(std::array<Places, 2> places) {
        auto& [before, after] = places;
        const bool bothHaveIt = !before.empty() && !after.empty();
        std::erase_if(before, [&](const auto& entry) {
            const auto equal = after.extract(entry.first);
            if (equal) {
                pairUp(entry.second, equal.mapped());
            }
            return !equal.empty();
        });
        for (size_t side = 0; side < 2; ++side) {
            for (const auto& [place, repeats] : places[side]) {
                const auto* other = onlyCandidate(place, places[1 - side]);
                if (other == nullptr || onlyCandidate(other->first, places[side]) == nullptr) {
                    leave(side, repeats, 0,
                          bothHaveIt ? "only the {} side has it at this backend and thread count"
                                     : "only the {} side has it");
                } else if (side == 0) {
                    pairUp(repeats, other->second);
                }
            }
        }
    }

    std::string_view factAt(size_t side, size_t index, const char* name) const {
        const Facts& facts = (*m_results[side])[index].facts;
        const auto found = facts.find(name);
        return found == facts.end() ? std::string_view() : found->second;
    }

    /// Takes the pairs that it makes out of both lists.
    void pairEqualSizes(Repeats& before, Repeats& after) {
        std::multimap<std::string_view, size_t> bySize;
        for (const size_t index : before) {
            bySize.emplace(factAt(0, index, modelSizeFact), index);
        }
        std::erase_if(after, [&](size_t index) {
            const auto size = factAt(1, index, modelSizeFact);
            const auto first = bySize.lower_bound(size);
            if (first == bySize.end() || first->first != size) {
                return false;
            }
            m_partners[index] = bySize.extract(first).mapped();
            return true;
        });
        before.clear();
        for (const auto& left : bySize) {
            before.push_back(left.second);
        }
        std::ranges::sort(before);
    }

    void pairUp(Repeats before, Repeats after) {
        if (before.size() != after.size() && !factAt(0, before.front(), "graph").empty() &&
            !factAt(1, after.front(), "graph").empty()) {
            leave(1, after, 0, "the logs have it in different numbers of graphs");
            return;
        }
        if (before.size() + after.size() > 2) {
            pairEqualSizes(before, after);
        }
        const size_t common = std::min(before.size(), after.size());
        for (size_t i = 0; i < common; ++i) {
            m_partners[after[i]] = before[i];
        }
        const size_t side = before.size() > common ? 0 : 1;
        leave(side, side == 0 ? before : after, common, "the {} side lists it more often");
    }

    void leave(size_t side, const Repeats& repeats, size_t first, std::string_view reason) {
        for (size_t i = first; i < repeats.size(); ++i) {
            m_matching.unmatched.push_back(
                {keyAt(side, repeats[i]), fmt::format(fmt::runtime(reason), sideNames[side])});
        }
    }

    std::array<const std::vector<Result>*, 2> m_results;
    std::array<std::string_view, 2> m_renamed;
    std::vector<size_t> m_partners; ///< For each result after, the one before.
    Matching m_matching;
};

} // namespace

Matching matchResults(const Run& before, const Run& after) {
    return Matcher(before, after).match();
}

} // namespace opscope
