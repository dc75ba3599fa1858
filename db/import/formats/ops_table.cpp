// The SQL and both CSV layouts of test-backend-ops.

#include "db/import/formats/ggml_names.h"
#include "db/import/reader.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/error.h"

namespace opscope {
namespace {

void setOutcome(Result& result, const Row& row) {
    const auto supported = row["supported"].flag();
    if (!supported && row.columns.has("supported")) {
        row["supported"].refuse("0 or 1");
    }
    const auto message = row["error_message"].text;
    if (supported == false) {
        result.status = Status::Unsupported;
    } else if (row["passed"].flag() == false || contains(message, "failed")) {
        result.status = Status::Wrong;
        result.reason = message;
    }
}

void setTiming(Result& result, const Case& opCase, const Row& row) {
    if (!row.columns.has("time_us")) {
        throw InputError(
            "this CSV from `test-backend-ops perf` has no timings, as its writer leaves "
            "them out; run it again with `--output sql`, or with no --output");
    }
    result.timeUs = row["time_us"].positive();
    setKnownWork(result, opCase);
    if (result.bytes) {
        return;
    }
    if (const auto flops = row["flops"].number(); flops > 0) {
        result.flop = *flops * *result.timeUs * 1e-6;
    } else if (const auto kibibytes = row["memory_kb"].number(); kibibytes > 0) {
        result.bytes = *kibibytes * 1024;
    }
}

class OpsTableReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return columns.has("op_name", "op_params") &&
               (columns.has("supported") || columns.has("time_us"));
    }

private:
    void readRow(const Row& row) override {
        const Case opCase = readCase(row["op_name"], row["op_params"]);
        Result result{.key = {opCase.text(), canonicalBackend(row["backend_name"].string())}};
        setOutcome(result, row);
        const auto mode = row["test_mode"].text;
        const bool isTimed = lowerCase(mode) == "perf" || row["time_us"].number() > 0 ||
                             !row.columns.has("supported");
        if (isTimed && result.status == Status::Ok) {
            setTiming(result, opCase, row);
        }
        const auto commit = row["build_commit"].text;
        Run& run = m_runs.add("test-backend-ops", commit, std::move(result));
        addFact(run.build.facts, "commit", commit == "unknown" ? "" : commit);
        if (const auto device = row["device_description"].text; !device.empty()) {
            addFact(run.machine, run.results.back().key.backend + " device", device);
        }
        if (!run.observed.contains("measured at")) {
            addFact(run.observed, "measured at", row["test_time"].text);
        }
    }
};

} // namespace

std::unique_ptr<Reader> makeOpsTableReader(RunBuilder& runs) {
    return std::make_unique<OpsTableReader>(runs);
}

} // namespace opscope
