#include "db/analysis/differences.h"
#include "db/analysis/groups.h"

#include <gtest/gtest.h>

namespace opscope {
namespace {

void addCase(Comparison& comparison, double ratio, const char* before, const char* after) {
    const size_t index = comparison.cases.size();
    const ResultKey key{"ADD(type=f32,ne=[" + std::to_string(index + 1) + ",1,1,1])", "cuda"};
    comparison.before.results.push_back({.key = key, .facts = Facts{{"kernels", before}}});
    comparison.after.results.push_back({.key = key, .facts = Facts{{"kernels", after}}});
    comparison.cases.push_back({.before = index, .after = index, .ratio = ratio});
}

Comparison example() {
    Comparison comparison;
    addCase(comparison, 1.1, "tile<1>", "tile<2>");
    addCase(comparison, 2, "vector<4>", "round; tile<4>");
    addCase(comparison, 1 / 2.2, "vector<4>", "round; tile<4>");
    addCase(comparison, 3, "vector<1>", "vector<1>");
    addCase(comparison, 4, "", "other");
    return comparison;
}

TEST(Kernels, SwitchesAreFoldedAndRankedByTheirChange) {
    const auto changes = kernelChanges(example());
    ASSERT_EQ(changes.size(), 2);
    EXPECT_EQ(changes[0].name, "kernels of ADD(type=f32,ne=[3,1,1,1]) and 1 more");
    EXPECT_EQ(changes[0].before, "vector<4>");
    EXPECT_EQ(changes[0].after, "round; tile<4>");
    EXPECT_EQ(changes[1].name, "kernels of ADD(type=f32,ne=[1,1,1,1])");
}

TEST(Differences, ListsShowOnlyWhatIsNotShared) {
    RunHeader before;
    RunHeader after;
    before.build.facts = {{"features", "SSE2 AVX"}, {"options", "A=1 B=1"}};
    after.build.facts = {{"features", "AVX FMA"}};
    const auto differences = differencesBetween(before, after);
    ASSERT_EQ(differences.size(), 1);
    EXPECT_EQ(differences[0].name, "features, not shared");
    EXPECT_EQ(differences[0].before, "SSE2");
    EXPECT_EQ(differences[0].after, "FMA");
}

TEST(Kernels, GroupTheCasesThatRunAnyOfTheirInstances) {
    const auto groups = groupsOf(example());
    ASSERT_EQ(groups.size(), 3);
    EXPECT_EQ(groups[1].name, "kernel round");
    EXPECT_EQ(groups[2].name, "kernel tile");
    EXPECT_EQ(groups[2].cases, 3);
    EXPECT_NEAR(groups[2].ratio, 1, 1e-12);
}

} // namespace
} // namespace opscope
