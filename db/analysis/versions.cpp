#include "db/analysis/versions.h"

#include "db/analysis/case_text.h"
#include "db/analysis/facts.h"

#include <algorithm>

namespace opscope {
namespace {

constexpr size_t shortestHash = 7;
constexpr size_t shownHash = 9;

} // namespace

Versions::Versions(std::span<const Revision> mainLine) : m_mainLine(mainLine) {
    for (size_t place = 0; place < mainLine.size(); ++place) {
        m_placesByName.emplace(mainLine[place].hash.substr(0, shortestHash), place);
        for (const auto& tag : mainLine[place].tags) {
            m_placesByName.emplace(tag, place);
        }
    }
}

std::optional<size_t> Versions::placeOf(const RunHeader& run) const {
    const auto name = commitKeyOf(run).empty() ? run.label : factIn(run.build.facts, "commit");
    for (const auto& key : {name, name.substr(0, shortestHash)}) {
        for (auto [at, end] = m_placesByName.equal_range(key); at != end; ++at) {
            const Revision& revision = m_mainLine[at->second];
            if (revision.hash.starts_with(name) || std::ranges::count(revision.tags, name) > 0) {
                return at->second;
            }
        }
    }
    return std::nullopt;
}

std::optional<size_t> Versions::add(const RunHeader& run) {
    const auto place = placeOf(run);
    if (!m_mainLine.empty() && !place) {
        return std::nullopt;
    }
    const auto commit = commitKeyOf(run);
    // Uncommitted changes make another version each time.
    const bool isNamed = !commit.empty() && !commit.ends_with("-dirty");
    const auto key = place                     ? m_mainLine[*place].hash
                     : isNamed                 ? commit
                     : !run.build.hash.empty() ? run.build.hash
                                               : run.uuid;
    const auto measuredAt = factIn(run.observed, "measured at");
    const std::pair measured(measuredAt.empty() ? run.createdAt : measuredAt, run.id);

    const auto [known, isNew] = m_indices.try_emplace(key, m_entries.size());
    if (isNew) {
        const auto name = !commit.empty()     ? factIn(run.build.facts, "commit")
                          : run.label.empty() ? run.build.hash.substr(0, shownHash)
                                              : run.label;
        m_entries.push_back({.version = Version{name}, .firstMeasured = measured});
    }
    Entry& entry = m_entries[known->second];
    entry.firstMeasured = std::min(entry.firstMeasured, measured);
    entry.commitTime = std::max(entry.commitTime, factIn(run.build.facts, "commit time"));
    if (place) {
        entry.version = {key.substr(0, shownHash), m_mainLine[*place].subject};
        entry.number = static_cast<double>(*place);
    } else if (!entry.number) {
        entry.number = numberInValue(factIn(run.build.facts, "build number"));
    }
    return known->second;
}

bool Versions::sort(std::vector<HistoryPoint>& points) const {
    const auto allKnow = [&](auto knows) {
        return std::ranges::all_of(points,
                                   [&](auto& point) { return knows(m_entries[point.version]); });
    };
    const bool byNumber = allKnow([](const Entry& entry) { return entry.number.has_value(); });
    const bool byTime = allKnow([](const Entry& entry) { return !entry.commitTime.empty(); });
    std::ranges::sort(points, {}, [&](const HistoryPoint& point) {
        const Entry& entry = m_entries[point.version];
        return std::tuple(byNumber ? *entry.number : 0,
                          byTime ? std::string_view(entry.commitTime) : "",
                          std::string_view(entry.firstMeasured.first), entry.firstMeasured.second);
    });
    return byNumber || byTime;
}

std::vector<Version> Versions::all() const {
    std::vector<Version> versions(m_entries.size());
    std::ranges::transform(m_entries, versions.begin(), &Entry::version);
    return versions;
}

} // namespace opscope
