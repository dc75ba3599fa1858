#include "db/analysis/roofline.h"
#include "db/analysis/variants.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <numeric>
#include <random>

namespace opscope {
namespace {

TEST(Racing, FindsAVariantWithinTheToleranceInAThirdOfTheVisits) {
    constexpr int races = 200;
    constexpr size_t variants = 24;
    constexpr size_t mostRounds = 8;
    std::mt19937 random(1);
    std::normal_distribution<double> noise(0, 0.015);
    std::uniform_real_distribution<double> spread(0, 0.6);
    int misses = 0;
    size_t visits = 0;
    for (int race = 0; race < races; ++race) {
        std::vector<double> truth(variants);
        std::ranges::generate(truth, [&] { return std::exp(spread(random)); });
        std::vector<Result> entrants(variants);
        std::vector<size_t> racing(variants);
        std::iota(racing.begin(), racing.end(), 0);
        for (size_t round = 0; round < mostRounds && !racing.empty(); ++round) {
            const double drift = std::exp(10 * noise(random));
            for (const size_t i : racing) {
                entrants[i].rounds.push_back({0, {truth[i] * drift * std::exp(noise(random))}});
            }
            visits += racing.size();
            racing = stillRacing(entrants, 0.02);
        }
        settleTimes(entrants);
        const size_t winner =
            std::ranges::min_element(entrants, {}, &Result::timeUs) - entrants.begin();
        misses += truth[winner] > 1.02 * std::ranges::min(truth) ? 1 : 0;
    }
    EXPECT_LE(misses, races / 50);
    EXPECT_LE(visits, races * variants * mostRounds / 3);
}

TEST(Racing, ComparesOnlyRoundsThatBothRan) {
    // The machine was twice as fast in the round that the second entrant left after.
    std::vector<Result> entrants(3);
    entrants[0].rounds = {{1, {10}}, {2, {20}}, {3, {20}}};
    entrants[1].rounds = {{1, {15}}};
    entrants[2] = {.status = Status::Wrong, .rounds = {{1, {1}}, {2, {1}}, {3, {1}}}};
    settleTimes(entrants);
    EXPECT_DOUBLE_EQ(*entrants[0].timeUs, 20);
    EXPECT_DOUBLE_EQ(*entrants[1].timeUs, 30);
    EXPECT_FALSE(entrants[2].timeUs);
}

Roofline rooflineOfTwoThreads() {
    RunHeader run;
    run.observed[ceilingsFact({"cpu", 2})] =
        Ceilings{{{32, 200}, {1024, 100}, {60000, 20}}, {{"f32", 100}, {"i8", 400}}}.text();
    return Roofline(run);
}

Result product(const std::string& type, double flop, double bytes, double timeUs,
               Facts facts = {}) {
    return {.key = ResultKey{"MUL_MAT(type_a=" + type + ",type_b=f32)", "cpu", 2},
            .timeUs = timeUs,
            .flop = flop,
            .bytes = bytes,
            .facts = std::move(facts)};
}

TEST(Roofline, TakesTheCeilingThatAllowsLeast) {
    const auto expectPlace = [](const Result& result, double share, const std::string& bound) {
        const auto place = rooflineOfTwoThreads().place(result);
        ASSERT_TRUE(place);
        EXPECT_NEAR(place->share, share, 1e-9);
        EXPECT_EQ(place->bound, bound);
        EXPECT_EQ(place->isAbove(), share > 1.5);
    };
    const Facts ring{{"ring", "9 copies, 90 MB"}};
    expectPlace(product("f16", 1e6, 1e7, 1000, ring), 0.5, "memory");
    expectPlace(product("f16", 1e6, 1e7, 1000), 0.1, "cache");
    expectPlace(product("f16", 1e6, 1e7, 250, ring), 2, "memory");
    expectPlace(product("f16", 1e9, 1e7, 20000, ring), 0.5, "f32");
    expectPlace(product("q4_K", 1e9, 1e7, 20000, ring), 0.125, "i8");
    // Activations stay in the cache while small weights go round.
    expectPlace(product("f32", 1, 1e7, 1000, {{"ring", "8000 copies, 80 MB"}}), 0.1, "cache");
}

TEST(Roofline, HoldsALoopAgainstTheFastestCache) {
    LoopAtThreads loop{.threads = 2, .maxThreadSeconds = 1, .flop = 1e9, .bytes = 1e11};
    EXPECT_DOUBLE_EQ(rooflineOfTwoThreads().place(loop)->share, 0.5);
    loop.integerMultiplyAdds = 149.5e9;
    EXPECT_DOUBLE_EQ(rooflineOfTwoThreads().place(loop)->share, 0.75);
    EXPECT_DOUBLE_EQ(*rooflineOfTwoThreads().place(loop)->flopPerByte, 3);
    loop.threads = 4;
    EXPECT_FALSE(rooflineOfTwoThreads().place(loop));
}

TEST(Roofline, IgnoresDamagedCeilings) {
    for (const char* text :
         {"", "f32 100 GFLOPS", "32 KiB 0 GB/s", "32 KiB nan GB/s", "32 KiB 9 GB/s, what"}) {
        EXPECT_FALSE(Ceilings::parse(text)) << text;
    }
    EXPECT_TRUE(Ceilings::parse("32 KiB 9 GB/s"));
}

} // namespace
} // namespace opscope
