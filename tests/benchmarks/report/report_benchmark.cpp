// Times the writing of a comparison and of a run in each text format.
// Usage: report_benchmark [CASES]

#include "app/report/output.h"

#include <array>
#include <ctime>
#include <fmt/core.h>
#include <random>
#include <sstream>

namespace {

using namespace opscope;

/// Matmuls with 12 samples a side, of which those with a large n are 8% slower.
Comparison madeUpComparison(size_t cases) {
    constexpr std::array types{"f16", "q4_0", "q8_0", "q4_K", "q6_K"};
    std::mt19937 random(1);
    std::lognormal_distribution noise(0.0, 0.005);
    Comparison comparison;
    comparison.paired = true;
    for (size_t i = 0; i < cases; ++i) {
        const size_t n = 1 << i / 10 % 10;
        const ResultKey key{fmt::format("MUL_MAT(type_a={},type_b=f32,m={},n={},k=4096)",
                                        types[i / 2 % 5], 64 + i / 100 * 16, n),
                            "cpu", 1 + i % 2};
        const double ratio = (n > 8 ? 1.08 : 1) * noise(random);
        for (Run* run : {&comparison.before, &comparison.after}) {
            const double time = (100.0 + i) * (run == &comparison.after ? ratio : 1);
            Result result{.key = key, .timeUs = time, .flop = 1e6, .bytes = 1e6, .nmse = 1e-7};
            for (int round = 0; round < 4; ++round) {
                result.rounds.push_back(
                    {round, {time * noise(random), time * noise(random), time * noise(random)}});
            }
            run->results.push_back(std::move(result));
        }
        comparison.cases.push_back({i, i, n > 8 ? Verdict::Slower : Verdict::Same, ratio,
                                    Interval{ratio / 1.02, ratio * 1.02, 0.99}, 4});
    }
    return comparison;
}

template <class Write>
std::string timed(Format format, Write write) {
    std::ostringstream stream;
    const std::clock_t start = std::clock();
    write(Output{stream, format});
    return fmt::format("{:7.3f} s {:8.2f} MB",
                       static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
                       stream.view().size() / 1e6);
}

} // namespace

int main(int argc, char** argv) {
    const Comparison comparison = madeUpComparison(argc > 1 ? std::stoul(argv[1]) : 100'000);
    fmt::print("{:6} {:>21} {:>21}\n", "format", "comparison", "run");
    for (const char* name : {"table", "md", "html", "csv", "json", "junit"}) {
        const Format format = parseFormat(name);
        fmt::print(
            "{:6} {} {}\n", name,
            timed(format, [&](const Output& output) { writeComparison(output, comparison); }),
            timed(format,
                  [&](const Output& output) { writeRuns(output, {&comparison.after, 1}); }));
    }
}
