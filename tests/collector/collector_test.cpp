#include "collector/machine/advice.h"
#include "collector/machine/topology.h"
#include "collector/timing/arena.h"
#include "collector/timing/pacing.h"
#include "kernels/cases/error.h"
#include "kernels/plugin/backend_name.h"

#include <cmath>
#include <cstring>
#include <gtest/gtest.h>

namespace opscope {
namespace {

constexpr uint64_t mebibyte = 1 << 20;

Graph graphOf(const std::string& text) { return lower(parseCase(text)); }

TEST(Topology, FillsCoresBeforeTheirSecondThreads) {
    const Topology topology("pack:2 l3:1(size=8388608) core:2 pu:2");
    EXPECT_EQ(topology.cpusInOrder(), (std::vector{0, 2, 4, 6, 1, 3, 5, 7}));
    EXPECT_EQ(topology.fastCores(), 4);
    EXPECT_EQ(topology.cacheBytes(std::vector{0, 2}), 8 * mebibyte);
    EXPECT_EQ(topology.cacheBytes(std::vector{0, 4}), 16 * mebibyte);
}

TEST(Topology, ReadsCpuLists) {
    const Topology topology("pack:1 core:4 pu:2");
    EXPECT_EQ(topology.parseCpus("0-2,7"), (std::vector{0, 2, 1, 7}));
    for (const auto* bad : {"8", "0-", "x", "-1", "0-99999999999", "1;2"}) {
        EXPECT_THROW(topology.parseCpus(bad), InputError) << bad;
    }
}

TEST(Advice, NamesWhatABuildLeavesUnused) {
    const Facts machine{{"cpu features", "avx avx2"}};
    EXPECT_EQ(buildAdvice(machine, {{"kind", "ggml"}, {"cpu features", "SSE3"}}).size(), 1U);
    EXPECT_TRUE(buildAdvice(machine, {{"kind", "ggml"}, {"cpu features", "AVX AVX2"}}).empty());
    EXPECT_EQ(settingsAdvice({}, {{"governor", "powersave"}, {"cpu quota", "1.5"}}).size(), 2U);
    EXPECT_TRUE(settingsAdvice({}, {{"governor", "performance"}}).empty());
}

TEST(Backend, HasOneSpelling) {
    EXPECT_EQ(canonicalBackend("CUDA0"), "cuda");
    EXPECT_EQ(canonicalBackend("cuda:0"), "cuda");
    EXPECT_EQ(canonicalBackend("Vulkan10"), "vulkan:10");
    EXPECT_EQ(canonicalBackend("CPU"), "cpu");
}

TEST(Ring, IsOddAndAtLeastTwiceTheCache) {
    const auto graph = graphOf("MUL_MAT(type_a=f32,type_b=f32,m=1024,n=1,k=1024)");
    EXPECT_EQ(weightBytes(graph), 4 * mebibyte);
    EXPECT_EQ(ringCopies(graph, 32 * mebibyte, 999), 17);
    EXPECT_EQ(ringCopies(graph, 1 * mebibyte, 999), 1);
    EXPECT_EQ(ringCopies(graphOf("ADD(type=f32,ne=[64,1,1,1])"), 32 * mebibyte, 999), 1);
}

TEST(Arena, GivesACaseTheSameInputsInAnyCompany) {
    const auto small = graphOf("MUL_MAT(type_a=q4_K,type_b=f32,m=8,n=1,k=256)");
    const auto large = graphOf("MUL_MAT(type_a=q4_K,type_b=f32,m=64,n=3,k=512)");
    ArenaLayout layout;
    layout.add(small, 1);
    Arena alone(layout);
    layout.add(large, 5);
    Arena together(layout);
    alone.select(small, 0);
    together.select(large, 0);
    together.select(small, 64);
    for (const size_t input : {0, 1}) {
        EXPECT_EQ(std::memcmp(alone.inputValues()[input], together.inputValues()[input],
                              small.tensors[input].bytes),
                  0);
    }
}

TEST(Arena, PoisonsOutputsAndSeesAWriteBeforeThem) {
    const auto graph = graphOf("ADD(type=f32,ne=[5,1,1,1])");
    ArenaLayout layout;
    layout.add(graph, 1);
    Arena arena(layout);
    arena.select(graph, 4032);
    arena.poison();
    EXPECT_TRUE(std::isnan(reinterpret_cast<const float*>(arena.output())[4]));
    EXPECT_TRUE(arena.areGuardsIntact());
    const_cast<std::byte*>(arena.output())[-1] = std::byte{0};
    EXPECT_FALSE(arena.areGuardsIntact());
}

TEST(Pacing, FitsTheSliceToBothSides) {
    EXPECT_EQ(repetitionsFor(std::vector{5000.0, 5000.0}, 0), 1);
    EXPECT_GT(repetitionsFor(std::vector{1.0, 2.0}, 0), 50);
    EXPECT_EQ(repetitionsFor(std::vector{1.0, 10'000.0}, 0), 2);
    EXPECT_EQ(repetitionsFor(std::vector{17.0, 17.0}, 7) % 7, 0);
}

TEST(Pacing, SamplesNoisyCasesForLonger) {
    const std::vector<Result> results(2);
    const Pacing pacing(std::vector{1000.0, 1000.0}, 1, Plan{}, results);
    const std::vector quiet(8, 1000.0);
    const std::vector noisy{1000.0, 1200.0, 900.0, 1100.0, 1300.0, 950.0, 1150.0, 850.0};
    EXPECT_TRUE(pacing.isEnough(quiet, quiet));
    EXPECT_FALSE(pacing.isEnough(quiet, noisy));
}

} // namespace
} // namespace opscope
