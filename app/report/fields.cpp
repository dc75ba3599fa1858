#include "app/report/fields.h"

#include "db/analysis/rates.h"

#include <cmath>

namespace opscope {

bool isWholeNumber(double value) { return std::abs(value) < 1e15 && value == std::trunc(value); }

void putCells(Fields& fields, const Table& table, const std::vector<Cell>& cells) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
        const Column& column = table.columns[i];
        if (cells.at(i).number && !column.sortOnly) {
            fields.number(column.title, cells[i].number);
        } else {
            fields.text(column.title, cells[i].text);
        }
    }
}

void putKey(Fields& fields, const ResultKey& key) {
    fields.text("case", key.caseText);
    fields.text("backend", key.backend);
    fields.number("threads", key.threads);
}

void putResult(Fields& fields, const Result& result) {
    putKey(fields, result.key);
    fields.text("status", nameOf(result.status));
    fields.number("time_us", result.timeUs);
    fields.number("stddev_us", result.stddevUs);
    fields.number("sample_count", result.sampleCount);
    fields.number("gflops", result.flop > 0 ? gflopsOf(result) : std::nullopt);
    fields.number("gb_per_s", gigabytesPerSecondOf(result));
    fields.number("tokens_per_s", tokensPerSecondOf(result));
    fields.number("nmse", result.nmse);
    fields.number("flop", result.flop);
    fields.number("bytes", result.bytes);
    fields.number("tokens", result.tokens);
    fields.text("reason", result.reason);
}

void putInterval(Fields& fields, const std::optional<Interval>& interval) {
    fields.number("low", interval ? std::optional(interval->low) : std::nullopt);
    fields.number("high", interval ? std::optional(interval->high) : std::nullopt);
    fields.number("confidence", interval ? std::optional(interval->confidence) : std::nullopt);
}

void putVerdict(Fields& fields, std::string_view verdictName, const CaseVerdict& verdict,
                const Result& before, const Result& after) {
    fields.text("verdict", verdictName);
    fields.number("ratio", verdict.ratio);
    putInterval(fields, verdict.interval);
    fields.number("rounds", verdict.rounds > 0 ? std::optional(verdict.rounds) : std::nullopt);
    fields.number("before_us", before.timeUs);
    fields.number("after_us", after.timeUs);
    fields.text("before_backend", before.key.backend);
}

void putLoop(Fields& fields, const Loop& loop, const LoopScaling& scaling) {
    fields.text("name", loop.name);
    fields.text("module", loop.module);
    fields.text("function", loop.function);
    fields.text("source", loop.source);
    fields.text("level", loop.level);
    fields.text("kind", loop.kind);
    fields.text("parent", loop.parent);
    fields.text("case", loop.caseText);
    fields.text("follows", loop.follows);
    fields.text("inlined", loop.inlined);
    fields.flag("serial", scaling.serial);
    fields.number("speedup_limit", scaling.speedupLimit);
    fields.flag("has_baseline", scaling.hasBaseline);
    fields.number("vectorization_ratio", loop.vectorizationRatio);
    fields.number("vector_length_use", loop.vectorLengthUse);
    fields.number("vector_bits", loop.vectorBits);
    fields.number("machine_vector_bits", loop.machineVectorBits);
    fields.number("speedup_if_no_scalar_integer", loop.speedupIfNoScalarInteger);
    fields.number("speedup_if_fp_vectorized", loop.speedupIfFpVectorized);
    fields.number("speedup_if_fully_vectorized", loop.speedupIfFullyVectorized);
    fields.number("stride_0", loop.stride0);
    fields.number("stride_1", loop.stride1);
    fields.number("stride_n", loop.strideN);
    fields.number("stride_unknown", loop.strideUnknown);
    fields.number("stride_indirect", loop.strideIndirect);
    fields.number("array_access_efficiency", loop.arrayAccessEfficiency);
}

void putLoopPoint(Fields& fields, const LoopPoint& point) {
    const LoopAtThreads& measured = point.measured;
    fields.number("threads", measured.threads > 0 ? std::optional(measured.threads) : std::nullopt);
    fields.number("active_threads", measured.activeThreads);
    fields.number("coverage", measured.coverage);
    fields.number("inclusive_coverage", measured.inclusiveCoverage);
    fields.number("time_s", measured.seconds);
    fields.number("inclusive_time_s", measured.inclusiveSeconds);
    fields.number("max_thread_s", measured.maxThreadSeconds);
    fields.number("max_thread_inclusive_s", measured.maxThreadInclusiveSeconds);
    fields.number("max_thread_share_of_wall", measured.maxThreadShareOfWall);
    fields.number("balance_speedup", measured.balanceSpeedup);
    fields.number("flop", measured.flop);
    fields.number("gflops", point.gflops);
    fields.number("integer_multiply_adds", measured.integerMultiplyAdds);
    fields.number("gmac_per_s", point.gigaMultiplyAdds);
    fields.number("bytes", measured.bytes);
    fields.number("gb_per_s", point.gigabytesPerSecond);
    fields.number("model_s", measured.modelSeconds);
    fields.number("speedup", point.speedup);
    fields.number("efficiency", point.efficiency);
    fields.number("imbalance", point.imbalance);
    fields.number("potential_speedup", point.potentialSpeedup);
    fields.number("mean_efficiency", point.meanEfficiency);
    fields.number("samples", measured.samples);
    fields.flag("few_samples", point.thin);
    fields.number("reported_gflops", measured.reportedGflops);
    fields.number("reported_efficiency", measured.reportedEfficiency);
    fields.number("reported_potential_speedup", measured.reportedPotentialSpeedup);
}

} // namespace opscope
