// NVBench's JSON. Each state of a benchmark is a result, timed on the GPU with a cold cache.

#include "db/import/formats/ggml_names.h"
#include "db/import/reader.h"

#include <fmt/core.h>

namespace opscope {
namespace {

constexpr std::string_view origin = "NVBench";

Field summaryOf(const JsonValue& state, std::string_view tag) {
    for (const JsonValue& summary : state["summaries"].children) {
        for (const JsonValue& item : summary["data"].children) {
            if (summary["tag"].text == tag && item["name"].text == "value") {
                return {tag, item["value"].text};
            }
        }
    }
    return {tag};
}

Result resultOf(std::string_view benchmark, const JsonValue& state) {
    Case name{std::string(benchmark)};
    for (const JsonValue& axis : state["axis_values"].children) {
        addParam(name, axis["name"].text, axis["value"].text);
    }
    const auto device = state.field("device").count();
    Result result{
        .key = {name.text(), device ? canonicalBackend("cuda" + std::to_string(*device)) : "cpu"}};
    if (state.field("is_skipped").flag() == true) {
        result.status = Status::Unsupported;
        result.reason = state["skip_reason"].text;
        return result;
    }
    const bool isCpuOnly = !summaryOf(state, "nv/cpu_only/time/cpu/mean").text.empty();
    const std::string kind = isCpuOnly ? "nv/cpu_only/" : "nv/cold/";
    const std::string clock = kind + (isCpuOnly ? "time/cpu/" : "time/gpu/");
    const double seconds = summaryOf(state, clock + "mean").positive();
    result.timeUs = seconds * 1e6;
    result.sampleCount = summaryOf(state, kind + "sample_size").count();
    // With too few samples, NVBench gives an infinite deviation.
    const std::string deviationTag = clock + "stdev/relative";
    if (const Field relative = summaryOf(state, deviationTag);
        relative.text != "inf" && relative.number() > 0) {
        result.stddevUs = *relative.number() * *result.timeUs;
    }
    if (const auto rate = summaryOf(state, kind + "bw/global/bytes_per_second").number();
        rate > 0) {
        result.bytes = *rate * seconds;
    }
    return result;
}

class NvbenchReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return columns.has("name", "states") || columns.has("devices", "benchmarks");
    }

private:
    void readRow(const Row& row) override {
        if (row.columns.has("benchmarks")) {
            Run& run = m_runs.runOf(origin);
            for (const JsonValue& device : row.nested("devices").children) {
                addFact(run.machine, canonicalBackend("cuda" + device["id"].text) + " device",
                        device["name"].text);
            }
            m_runs.markBreak();
            return;
        }
        // One bad state should not cost the benchmark's others.
        std::string problem;
        size_t badStates = 0;
        for (const JsonValue& state : row.nested("states").children) {
            try {
                m_runs.add(origin, {}, resultOf(row["name"].text, state));
            } catch (const BadRow& error) {
                problem = error.what();
                ++badStates;
            }
        }
        if (badStates > 0) {
            throw BadRow(fmt::format("in {} of this benchmark's states, {}", badStates, problem));
        }
    }
};

} // namespace

std::unique_ptr<Reader> makeNvbenchReader(RunBuilder& runs) {
    return std::make_unique<NvbenchReader>(runs);
}

} // namespace opscope
