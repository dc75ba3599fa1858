#pragma once

// Which commit each run measured, and in which order the commits came.

#include "db/analysis/history.h"

#include <unordered_map>

namespace opscope {

class Versions {
public:
    /// The main line may be empty, and must outlive this.
    explicit Versions(std::span<const Revision> mainLine);

    /// The same index for all runs of one commit. Nothing for a run that is off the main line.
    std::optional<size_t> add(const RunHeader& run);

    /// By the best order that all of them know. Returns false if that is only when each was
    /// measured.
    bool sort(std::vector<HistoryPoint>& points) const;

    std::vector<Version> all() const;

private:
    struct Entry {
        Version version;
        std::optional<double> number; ///< Its place in the main line, or its build number.
        std::string commitTime;
        std::pair<std::string, int64_t> firstMeasured;
    };

    std::optional<size_t> placeOf(const RunHeader& run) const;

    std::span<const Revision> m_mainLine;
    std::unordered_multimap<std::string, size_t> m_placesByName;
    std::unordered_map<std::string, size_t> m_indices;
    std::vector<Entry> m_entries;
};

} // namespace opscope
