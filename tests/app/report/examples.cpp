#include "examples.h"

#include <sstream>

namespace opscope::test {
namespace {

ResultKey matmul(size_t m, int threads = 2) {
    return {"MUL_MAT(type_a=q4_K,type_b=f32,m=" + std::to_string(m) + ",n=1,k=14336)", "cpu",
            threads};
}

Result timed(ResultKey key, double timeUs) {
    return {.key = std::move(key),
            .timeUs = timeUs,
            .flop = 2e6,
            .bytes = 1e6,
            .nmse = 2.5e-7,
            .rounds = {{1, {timeUs * 0.99, timeUs}}, {2, {timeUs, timeUs * 1.01}}}};
}

} // namespace

Comparison exampleComparison(size_t same) {
    Comparison comparison;
    comparison.id = 3;
    comparison.beforeRun = comparison.before.id = 5;
    comparison.afterRun = comparison.after.id = 6;
    comparison.paired = true;
    comparison.before.label = "old";
    comparison.after.label = "new";
    comparison.before.build.facts["compiler"] = "gcc 12";
    comparison.after.build.facts["compiler"] = "clang 19";
    const auto add = [&](Verdict verdict, double ratio, const std::string& reason = {}) {
        const size_t index = comparison.cases.size();
        comparison.before.results.push_back(timed(matmul(index + 1), 1000));
        comparison.after.results.push_back(timed(matmul(index + 1), 1000 * ratio));
        comparison.cases.push_back(
            {index, index, verdict, ratio, Interval{ratio - 0.02, ratio + 0.02, 0.99}, 2, reason});
    };
    add(Verdict::Slower, 1.25);
    add(Verdict::Faster, 0.5);
    add(Verdict::Undecided, 1.02, "about 9 more rounds would settle it");
    add(Verdict::Failed, 1, "wrong result");
    comparison.cases.back().ratio.reset();
    comparison.cases.back().interval.reset();
    for (size_t i = 0; i < same; ++i) {
        add(Verdict::Same, 1);
    }
    comparison.unmatched.push_back({{"ADD(type=f16)", "cpu", 2}, "only before"});
    return comparison;
}

Run exampleRun() {
    Run run;
    run.id = 7;
    run.label = "tuned";
    run.origin = "measured";
    run.machine["cpu"] = "Example 9000";
    run.results = {timed(matmul(1, 1), 1000),
                   timed(matmul(1, 2), 625),
                   timed(matmul(2), 100),
                   {.key = matmul(3), .status = Status::Crashed, .reason = "signal 11"},
                   {.key = matmul(4), .status = Status::Unsupported, .reason = "no such type"}};
    run.results[2].nmse.reset();
    return run;
}

Run exampleProfile() {
    Run run;
    run.id = 8;
    run.loops = {
        {.name = "1",
         .function = "quantise",
         .source = "q.c:1-9",
         .level = "Single",
         .vectorizationRatio = 60,
         .byThreads = {{.threads = 1, .activeThreads = 1, .coverage = 9, .maxThreadSeconds = 2},
                       {.threads = 4, .activeThreads = 1, .coverage = 3, .maxThreadSeconds = 2}}}};
    return run;
}

std::string written(const Comparison& comparison, Format format, bool all) {
    std::ostringstream stream;
    writeComparison({.stream = stream, .format = format, .all = all}, comparison);
    return stream.str();
}

std::string written(const Run& run, Format format) {
    std::ostringstream stream;
    writeRuns({stream, format}, {&run, 1});
    return stream.str();
}

} // namespace opscope::test
