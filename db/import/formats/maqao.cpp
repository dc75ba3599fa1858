// MAQAO's tables of loops: ONE View's page, expert_loops.csv and lprof_loops.csv.

#include "db/import/formats/loop_fields.h"
#include "db/import/reader.h"
#include "db/import/text/cleaning.h"

#include <algorithm>
#include <re2/re2.h>

namespace opscope {
namespace {

/// The columns whose names differ from ours, without the part that names a run.
std::string_view ourNameFor(std::string_view name) {
    static const std::map<std::string_view, std::string_view> names{
        {"source_location", "source"},
        {"source_info", "source"},
        {"source_function", "function"},
        {"function_name", "function"},
        {"vectorization_efficiency", "vector_length_use"},
        {"speedup_if_fp_arith_vectorized", "speedup_if_fp_vectorized"},
        {"nb_threads", "active_threads"},
        {"exclusive_coverage", "coverage"},
        {"coverage_app_time", "coverage"},
        {"time_p", "coverage"},
        {"exclusive_time_w_r_t_wall_time_s", "time_s"},
        {"time_w_r_t_wall_time_s", "time_s"},
        {"inclusive_time_w_r_t_wall_time_s", "inclusive_time_s"},
        {"max_exclusive_time_over_threads_s", "max_thread_s"},
        {"max_time_over_threads_s", "max_thread_s"},
        {"time_s_max", "max_thread_s"},
        {"max_inclusive_time_over_threads_s", "max_thread_inclusive_s"},
        {"max_thread_time_walltime", "max_thread_share_of_wall"},
        {"speedup_if_perfect_load_balancing", "balance_speedup"},
        {"gflops", "reported_gflops"},
        {"efficiency", "reported_efficiency"},
        {"potential_speed_up", "reported_potential_speedup"}};
    const auto found = names.find(name);
    return found == names.end() ? name : found->second;
}

std::string numberOf(const Row& row) {
    static const RE2 spelled(R"((?i:loop )?(\d+)(?:[.,]0+)?)");
    const Field id = row[row.columns.has("loop_id") ? "loop_id" : "id"];
    std::string number;
    if (!RE2::FullMatch(id.text, spelled, &number)) {
        id.refuse("a loop's number");
    }
    return number;
}

void tidy(Loop& loop) {
    if (const size_t dash = loop.source.find(" - ");
        loop.module.empty() && dash != std::string::npos) {
        loop.module = loop.source.substr(0, dash);
        loop.source.erase(0, dash + 3);
    }
    // MAQAO prints zeros for what it does not know, and for a run that never reached the loop.
    if (!loop.stride0 && loop.arrayAccessEfficiency == 0) {
        loop.arrayAccessEfficiency.reset();
    }
}

bool hasSamples(const LoopAtThreads& point) {
    return point.activeThreads ? point.activeThreads > 0
                               : point.coverage || point.seconds || point.maxThreadSeconds;
}

class MaqaoReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return (columns.has("loop_id") || columns.has("id")) &&
               (columns.has("source_function") || columns.has("function_name"));
    }

    void endSection() override { finishTable(); }

private:
    struct Column {
        std::string name;
        size_t point = 0;
    };

    void prepare(const Columns& columns) override {
        // `1x6` is one process with six threads.
        static const RE2 tagged(R"((?:(.*)_)?((\d{1,4})x(\d{1,5})|(?:run|orig)_\d+)(?:_(.*))?)");
        finishTable();
        m_columns.clear();
        m_threads.clear();
        std::map<std::string, size_t> points;
        for (size_t i = 0; i < columns.size(); ++i) {
            std::string name = columns.name(i);
            std::string tag;
            std::string processes;
            std::string threads;
            std::string rest;
            if (RE2::FullMatch(columns.name(i), tagged, &name, &tag, &processes, &threads, &rest)) {
                name = stripped(name.append("_").append(rest), "_");
            }
            const auto [point, isNew] = points.try_emplace(tag, points.size());
            if (isNew) {
                m_threads.push_back(threads.empty() ? 0
                                                    : std::stoi(processes) * std::stoi(threads));
            }
            m_columns.push_back({std::string(ourNameFor(name)), point->second});
        }
    }

    void readRow(const Row& row) override {
        Loop loop{.byThreads = std::vector<LoopAtThreads>(m_threads.size())};
        for (size_t i = 0; i < m_columns.size(); ++i) {
            const auto& [name, point] = m_columns[i];
            if (!setLoopField(loop, name, row.at(i))) {
                setLoopField(loop.byThreads[point], name, row.at(i));
            }
        }
        loop.name = numberOf(row);
        tidy(loop);
        m_run = &m_runs.runOf("MAQAO", std::to_string(row.columns.serial()));
        m_run->loops.push_back(std::move(loop));
    }

    /// Where no title gives a run's threads, the most that any loop had is the best there is.
    void finishTable() {
        if (m_run == nullptr) {
            return;
        }
        std::vector<int> mostActive(m_threads.size());
        for (const Loop& loop : m_run->loops) {
            for (size_t i = 0; i < mostActive.size(); ++i) {
                mostActive[i] =
                    std::max(mostActive[i], loop.byThreads[i].activeThreads.value_or(0));
            }
        }
        for (Loop& loop : m_run->loops) {
            for (size_t i = 0; i < m_threads.size(); ++i) {
                loop.byThreads[i].threads = m_threads[i] > 0 ? m_threads[i] : mostActive[i];
            }
            std::erase_if(loop.byThreads, std::not_fn(hasSamples));
            std::ranges::sort(loop.byThreads, {}, &LoopAtThreads::threads);
        }
        m_run = nullptr;
    }

    std::vector<Column> m_columns;
    std::vector<int> m_threads; ///< Of each run that the table has columns for; 0 if unknown.
    Run* m_run = nullptr;
};

} // namespace

std::unique_ptr<Reader> makeMaqaoReader(RunBuilder& runs) {
    return std::make_unique<MaqaoReader>(runs);
}

} // namespace opscope
