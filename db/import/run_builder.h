#pragma once

#include "db/store/records.h"

#include <deque>
#include <functional>
#include <unordered_set>

namespace opscope {

/// Among a run's observations: the name of its file, and what the text called the run.
constexpr const char* fileFact = "file";
constexpr const char* headingFact = "heading";

/// Sets a fact, or adds to its list of values. An empty value is no fact.
void addFact(Facts& facts, const std::string& name, std::string_view value);
void addNote(RunHeader& run, std::string_view note);

/// Sorts the results of one file into runs. A run ends at a heading, and where a case comes again
/// right after a break. References to runs stay valid.
class RunBuilder {
public:
    /// Takes results out of a run, so that memory stays small. Null keeps them all.
    using Spill = std::function<void(Run&)>;

    explicit RunBuilder(Spill spill) : m_spill(std::move(spill)) {}

    /// The run that results of this format now go to. Each `group`, such as a commit, has its own.
    Run& runOf(std::string_view origin, std::string_view group = {});
    Run& add(std::string_view origin, std::string_view group, Result result);

    /// `depth` is 1 for the outermost kind of heading.
    void startSection(const std::string& heading, size_t depth);
    /// Marks where a program may have been started again.
    void markBreak() { ++m_breaks; }
    /// A break at which a known table starts.
    void markHeader() {
        markBreak();
        m_hasHeader = true;
    }
    void reportUnread(size_t line, std::string_view reason);

    /// Grows whenever a result or a loop is read.
    size_t progress() const { return m_progress; }

    /// Labels the runs. Throws InputError if there are none.
    std::vector<Run> finish(const std::string& name, const std::string& contentHash);

private:
    struct OpenRun {
        Run* run = nullptr;
        size_t breaks = 0; ///< As of its last result.
        /// Hashes of its keys. They are looked up only after a break, and indexed only then.
        std::vector<size_t> recentKeys;
        std::unordered_set<size_t> indexedKeys;
    };

    OpenRun& open(std::string_view origin, std::string_view group);
    Run& newRun(std::string_view origin);

    Spill m_spill;
    std::deque<Run> m_runs;
    std::map<std::string, OpenRun> m_open;
    std::string m_lookup;
    std::string m_heading;
    std::string_view m_side;
    size_t m_sideDepth = SIZE_MAX;
    size_t m_breaks = 0;
    bool m_hasHeader = false;
    size_t m_progress = 0;
    size_t m_unspilled = 0;
    std::vector<std::pair<size_t, std::string>> m_unread; ///< With the number of runs by then.
    size_t m_unreadCount = 0;
};

} // namespace opscope
