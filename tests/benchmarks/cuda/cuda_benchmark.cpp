// The device time of the built-in CUDA kernels' variants, with a cold cache, by events and by
// CUPTI.
//
//     cuda_benchmark VARIANTS CASE...
//
// The default variant always runs, and so do those whose names contain VARIANTS.

#include "kernels/cases/selection.h"
#include "tests/kernels/cuda/gpu/runner.h"

#include <fmt/core.h>

int main(int argc, char** argv) try {
    using namespace opscope;
    if (argc < 3) {
        throw std::runtime_error("usage: cuda_benchmark VARIANTS CASE...");
    }
    fmt::print("case\tvariant\tevents (us)\tCUPTI (us)\tNMSE\tkernels\n");
    for (const char* pattern : std::span(argv + 2, argv + argc)) {
        for (const Case& opCase : expandCase(pattern)) {
            for (auto& outcome : test::runOnCuda(opCase, {.variants = argv[1], .isTimed = true})) {
                std::string kernels = outcome.failure;
                for (const auto& [name, value] : outcome.facts) {
                    kernels += name.starts_with("kernel ") ? value + "; " : "";
                }
                fmt::print("{}\t{}\t{}\t{}\t{:.1e}\t{}\n", opCase.text(), outcome.variant,
                           outcome.facts["device time (us)"],
                           outcome.facts["device time by CUPTI (us)"], outcome.nmse, kernels);
            }
            std::fflush(stdout);
        }
    }
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
}
