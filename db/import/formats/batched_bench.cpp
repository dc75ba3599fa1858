// llama-batched-bench. A row times the prompts and the generation, and gives a result for each.

#include "db/import/formats/ggml_names.h"
#include "db/import/formats/model_tests.h"
#include "db/import/reader.h"
#include "db/import/text/cells.h"
#include "db/import/text/cleaning.h"

#include <re2/re2.h>

namespace opscope {
namespace {

class BatchedBenchReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return columns.has("pp", "tg", "b", "s_pp_t_s") || columns.has("pp", "tg", "pl");
    }

    std::vector<std::string_view> titlesIn(std::span<const std::string_view> words) const override {
        std::vector<std::string_view> titles;
        for (const auto word : words.front() == "PP" ? words : words.first(0)) {
            if (word == "s" || word == "t/s") {
                titles.back() = spanning(titles.back(), word);
            } else {
                titles.push_back(word);
            }
        }
        return titles;
    }

    bool readLine(std::string_view line, size_t /*number*/) override {
        static const RE2 setting(R"((\w+) = (-?\d+))");
        if (!contains(line, ": n_kv_max = ")) {
            return false;
        }
        m_announced.children.clear();
        re2::StringPiece rest(line);
        for (JsonValue pair; RE2::FindAndConsume(&rest, setting, &pair.name, &pair.text);) {
            m_announced.children.push_back(pair);
        }
        return true;
    }

private:
    void readRow(const Row& row) override {
        // JSON Lines have the settings in each row, and a table in a line above it.
        const bool isTable = row.columns.has("b");
        const Row settings = isTable ? m_announcedRows.rowOf(m_announced) : row;
        if (settings.columns.serial() != m_settingsSerial) {
            m_settingsSerial = settings.columns.serial();
            m_settings = ModelSettings(settings.columns);
        }
        const int prompt = row["pp"].count().value_or(0);
        const int generated = row["tg"].count().value_or(0);
        const int batch = row[isTable ? "b" : "pl"].count().value_or(0);
        if (batch <= 0 || (prompt <= 0 && generated <= 0)) {
            throw BadRow("it names no test");
        }
        const double allPrompts = static_cast<double>(batch) * prompt;
        const double allGenerated = static_cast<double>(batch) * generated;
        const auto cacheCells = row["n_kv"].count();
        const bool isShared = settings["is_pp_shared"].flag().value_or(
            cacheCells && *cacheCells < allPrompts + allGenerated);

        Case test;
        addParam(test, "pp", std::to_string(prompt));
        addParam(test, "tg", std::to_string(generated));
        addParam(test, "b", std::to_string(batch));
        m_settings.addTo(test, settings);
        std::vector<Result> results;
        const auto addPhase = [&](const char* name, double tokens, Field rate, Field threads) {
            if (tokens > 0) {
                test.op = name;
                results.push_back({.key = {test.text(), {}, threads.count()}, .tokens = tokens});
                setTokenRate(results.back(), rate.positive());
            }
        };
        addPhase("batched_pp", isShared ? prompt : allPrompts,
                 row[isTable ? "s_pp_t_s" : "speed_pp"], settings["n_threads_batch"]);
        addPhase("batched_tg", allGenerated, row[isTable ? "s_tg_t_s" : "speed_tg"],
                 settings["n_threads"]);
        for (Result& result : results) {
            m_runs.add("llama-batched-bench", {}, std::move(result));
        }
    }

    JsonValue m_announced;
    ObjectRows m_announcedRows;
    ModelSettings m_settings;
    size_t m_settingsSerial = 0;
};

} // namespace

std::unique_ptr<Reader> makeBatchedBenchReader(RunBuilder& runs) {
    return std::make_unique<BatchedBenchReader>(runs);
}

} // namespace opscope
