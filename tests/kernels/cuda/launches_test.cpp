#include "kernels/trace/launches.h"

#include <gmock/gmock.h>

namespace opscope::trace {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(KernelTrace, NamesKeepOnlyTheirTemplateArguments) {
    EXPECT_EQ(kernelName("_Z3mulIL9ggml_type2ELi1EEvPKvPf"), "mul<(ggml_type)2, 1>");
    EXPECT_EQ(kernelName("_ZN1a12_GLOBAL__N_14copyINS_1b1FEEEvi"), "copy<F>");
    EXPECT_EQ(kernelName("nvjet_hsh_128x256"), "nvjet_hsh_128x256");
}

TEST(KernelTrace, OverlappingLaunchesShareTheirTime) {
    const auto launch = [](const char* name, uint64_t start, uint64_t end) {
        return Launch{name, start, end, {4, 1, 1}, {128, 1, 1}, 32, 512, 0.5, true};
    };
    const std::vector launches{launch("second", 1500, 6000), launch("first", 1000, 2000),
                               launch("first", 5000, 7000), launch("second", 6500, 11000)};
    EXPECT_EQ(spanUs(launches, 2), 5);
    const std::string shape = " us, grid 4x1x1, block 128x1x1, 32 registers, 512 bytes of shared "
                              "memory, occupancy 50%";
    EXPECT_THAT(factsOf(launches, 2),
                ElementsAre(Pair("kernel 1", "first: 1.00" + shape),
                            Pair("kernel 2", "second: 4.00" + shape),
                            Pair("kernels", "first; second"), Pair("graph replay", "yes")));
}

} // namespace
} // namespace opscope::trace
