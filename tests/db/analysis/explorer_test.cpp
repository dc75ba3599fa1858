#include "db/analysis/explorer.h"

#include <gtest/gtest.h>

namespace opscope {
namespace {

using Texts = std::vector<std::string>;

Result timed(const std::string& caseText, double timeUs, const std::string& backend = "cpu") {
    return {.key = {caseText, backend}, .timeUs = timeUs, .flop = 1e6};
}

std::vector<double> valuesOf(const Curve& curve, double CurvePoint::* coordinate) {
    std::vector<double> values;
    values.reserve(curve.points.size());
    for (const CurvePoint& point : curve.points) {
        values.push_back(point.*coordinate);
    }
    return values;
}

class Explorer : public testing::Test {
protected:
    std::vector<opscope::Run> sides{{{},
                                     {
                                         timed("OP(type=q8,m=1,n=32)", 40),
                                         timed("OP(type=q8,m=1,n=4)", 20),
                                         timed("OP(type=q8,m=1,n=1)", 10),
                                         timed("OP(type=q16,m=1,n=4)", 50),
                                         timed("OP(type=q8,m=2,n=1)", 100),
                                         timed("OP(type=q8,m=2,n=4)", 200),
                                         timed("RARE(ne=[8,1])", 1),
                                         timed("RARE(ne=[16,1])", 2),
                                     }}};
};

TEST_F(Explorer, ChoosesTheFullestSweep) {
    const Exploration answer = explore(sides, {});
    EXPECT_EQ(answer.ops, (Texts{"OP", "RARE"}));
    EXPECT_EQ(answer.dimensions, (Texts{"type", "m", "n"}));
    EXPECT_EQ(answer.measures, (std::vector{Measure::Time, Measure::Gflops}));
    EXPECT_EQ(answer.against, "n");
    EXPECT_EQ(answer.heldAt, "m=1");
    ASSERT_EQ(answer.curves.size(), 2);
    EXPECT_EQ(answer.curves[0].name, "q8");
    EXPECT_EQ(valuesOf(answer.curves[0], &CurvePoint::x), (std::vector<double>{1, 4, 32}));
    EXPECT_DOUBLE_EQ(answer.curves[0].points[0].y, 100);
}

TEST_F(Explorer, GoesThroughTheAnchor) {
    EXPECT_EQ(explore(sides, {.anchor = sides[0].results[4].key}).heldAt, "m=2");
    const Exploration rare = explore(sides, {.against = "n", .anchor = sides[0].results[6].key});
    EXPECT_EQ(rare.op, "RARE");
    EXPECT_EQ(rare.against, "ne[0]");
}

TEST_F(Explorer, DoesNotJoinCasesThatDifferInSomethingElse) {
    const Exploration answer = explore(sides, {.heldAt = ""});
    EXPECT_EQ(answer.curves[0].points.size(), 5);
    EXPECT_FALSE(answer.curves[0].joinable);
}

TEST_F(Explorer, PlacesWordsAsCategories) {
    const Exploration answer = explore(
        sides, {.measure = Measure::Time, .against = "type", .seriesBy = "", .heldAt = "m=1, n=4"});
    EXPECT_EQ(answer.categories, (Texts{"q8", "q16"}));
    ASSERT_EQ(answer.curves.size(), 1);
    EXPECT_EQ(valuesOf(answer.curves[0], &CurvePoint::y), (std::vector<double>{20, 50}));
}

TEST_F(Explorer, KeepsBothBuildsWhereEachHasItsOwnBackend) {
    sides.push_back(
        {{}, {timed("RARE(ne=[8,1])", 3, "cuda"), timed("RARE(ne=[16,1])", 4, "cuda")}});
    const Exploration answer = explore(sides, {.op = "RARE"});
    ASSERT_EQ(answer.curves.size(), 2);
    EXPECT_EQ(answer.curves[0].name, "before");
    EXPECT_EQ(answer.curves[1].points.size(), 2);
}

TEST_F(Explorer, LeavesOutWrongResults) {
    for (Result& result : sides[0].results) {
        result.status = Status::Wrong;
    }
    EXPECT_TRUE(explore(sides, {}).ops.empty());
}

} // namespace
} // namespace opscope
