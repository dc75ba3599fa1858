#include "db/import/run_builder.h"

#include "db/import/input_limits.h"
#include "db/import/text/cleaning.h"
#include "db/import/text/headings.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>

namespace opscope {
namespace {

// More than one backend's whole test suite, whose name may come only after its last row.
constexpr size_t resultsPerSpill = 32768;
constexpr size_t mostListedRows = 50;

size_t hashOf(const ResultKey& key) {
    const std::hash<std::string> hash;
    return hash(key.caseText) + 31 * hash(key.backend) +
           static_cast<size_t>(key.threads.value_or(0));
}

std::string distinctionOf(const Run& run, size_t number) {
    const auto heading = run.observed.find(headingFact);
    if (heading != run.observed.end()) {
        return ": " + heading->second;
    }
    const auto commit = run.build.facts.find("commit");
    return fmt::format(" #{}{}", number,
                       commit == run.build.facts.end() ? "" : " (" + commit->second + ")");
}

} // namespace

void addFact(Facts& facts, const std::string& name, std::string_view value) {
    constexpr size_t longestList = 1000;
    if (value.empty()) {
        return;
    }
    std::string& list = facts[name];
    if (list.empty()) {
        list = value;
    } else if (list != value && list.size() < longestList &&
               !contains("; " + list + "; ", fmt::format("; {}; ", value))) {
        list.append("; ").append(value);
    }
}

void addNote(RunHeader& run, std::string_view note) {
    if (std::find(run.notes.begin(), run.notes.end(), note) == run.notes.end()) {
        run.notes.emplace_back(note);
    }
}

Run& RunBuilder::newRun(std::string_view origin) {
    if (m_runs.size() == limits::runs) {
        throw InputError(fmt::format("it holds more than the limit of {} runs", limits::runs));
    }
    Run& run = m_runs.emplace_back();
    run.origin = origin;
    addFact(run.observed, headingFact, m_heading);
    addFact(run.observed, sideFact, m_side);
    return run;
}

RunBuilder::OpenRun& RunBuilder::open(std::string_view origin, std::string_view group) {
    ++m_progress;
    OpenRun& open = m_open[m_lookup.assign(origin).append("\n").append(group)];
    if (open.run == nullptr) {
        open.run = &newRun(origin);
    }
    return open;
}

Run& RunBuilder::runOf(std::string_view origin, std::string_view group) {
    return *open(origin, group).run;
}

Run& RunBuilder::add(std::string_view origin, std::string_view group, Result result) {
    if (m_spill && m_unspilled++ == resultsPerSpill) {
        m_unspilled = 1;
        for (Run& run : m_runs) {
            if (!run.results.empty()) {
                m_spill(run);
            }
        }
    }
    OpenRun& target = open(origin, group);
    const size_t hash = hashOf(result.key);
    if (target.breaks != m_breaks) {
        target.indexedKeys.insert(target.recentKeys.begin(), target.recentKeys.end());
        target.recentKeys.clear();
        if (target.indexedKeys.contains(hash)) {
            target = {.run = &newRun(origin)};
        }
        target.breaks = m_breaks;
    }
    target.recentKeys.push_back(hash);
    target.run->results.push_back(std::move(result));
    return *target.run;
}

void RunBuilder::startSection(const std::string& heading, size_t depth) {
    m_open.clear();
    m_heading = heading;
    // A side lasts through the headings below it, such as those of models or devices.
    const auto side = depth > m_sideDepth ? sideStatedBy(heading) : sideNamedBy(heading);
    if (!side.empty()) {
        m_side = side;
        m_sideDepth = depth;
    }
}

void RunBuilder::reportUnread(size_t line, std::string_view reason) {
    if (m_unreadCount++ < mostListedRows) {
        m_unread.emplace_back(m_runs.size(),
                              fmt::format("Line {} was not read: {}.", line, reason));
    }
}

std::vector<Run> RunBuilder::finish(const std::string& name, const std::string& contentHash) {
    if (m_unreadCount > mostListedRows) {
        m_unread.emplace_back(m_runs.size(), fmt::format("{} more lines were not read.",
                                                         m_unreadCount - mostListedRows));
    }
    std::vector<Run> runs;
    auto unread = m_unread.begin();
    for (size_t i = 0; i < m_runs.size(); ++i) {
        if (Run& run = m_runs[i]; run.id != 0 || !run.results.empty() || !run.loops.empty()) {
            runs.push_back(std::move(run));
        }
        for (; !runs.empty() && unread != m_unread.end() && unread->first <= i + 1; ++unread) {
            runs.back().notes.push_back(unread->second);
        }
    }
    if (runs.empty() && m_unread.empty() && m_hasHeader) {
        throw InputError("it has a table's header, but no rows");
    }
    if (runs.empty()) {
        throw InputError(
            m_unread.empty()
                ? "it holds no results of test-backend-ops, llama-bench, llama-batched-bench, the "
                  "Vulkan perf logger, MAQAO, Google Benchmark, NVBench or opscope; a table needs "
                  "its header, and the columns that name each case and give its result"
                : "it holds no readable results. " + m_unread.front().second);
    }
    const std::string file = std::filesystem::path(name).filename();
    for (size_t i = 0; i < runs.size(); ++i) {
        Run& run = runs[i];
        if (run.label.empty()) {
            run.label = runs.size() == 1 ? file : file + distinctionOf(run, i + 1);
        }
        run.observed[fileFact] = name;
        run.fingerprint = fmt::format("{}/{}", contentHash, i + 1);
    }
    return runs;
}

} // namespace opscope
