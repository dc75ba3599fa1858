#include "collector/timing/clock_watch.h"
#include "mock/nvml.h"

#include <gtest/gtest.h>

namespace opscope {
namespace {

class Clocks : public testing::Test {
protected:
    Clocks() {
        mockGpu() = {};
        m_watch.add(Gpu::at("mock"), m_before);
        m_watch.add(Gpu::at("mock"), m_after);
    }

    /// With the core clock at the end of each side's slice.
    bool rejects(unsigned first, unsigned second) {
        for (const unsigned mhz : {first, second}) {
            mockGpu().coreMhz = mhz;
            m_watch.look();
        }
        return m_watch.rejectsTurn();
    }

    Result m_before;
    Result m_after;
    ClockWatch m_watch;
};

TEST_F(Clocks, OnlyTurnsInWhichTheyChangeAreDroppedAndCounted) {
    EXPECT_FALSE(rejects(1500, 1500));
    EXPECT_TRUE(rejects(1400, 1500));
    EXPECT_TRUE(rejects(1500, 1300));
    EXPECT_FALSE(rejects(1300, 1300));
    m_before.facts["slices dropped for a change of clock"] = "5";
    m_watch.describe();
    EXPECT_EQ(m_before.facts["slices dropped for a change of clock"], "7");
    EXPECT_EQ(m_after.facts, (Facts{{"core clock (MHz)", "1300"},
                                    {"memory clock (MHz)", "3000"},
                                    {"slices dropped for a change of clock", "2"}}));
}

TEST_F(Clocks, SteadyThrottlingIsNamedAndKept) {
    mockGpu().throttleReasons = 0x4;
    EXPECT_FALSE(rejects(1500, 1500));
    EXPECT_EQ(m_after.facts["throttled by"], "power limit");
}

TEST_F(Clocks, ThatNeverSettleStillLeaveMostTurns) {
    int kept = 0;
    for (int turn = 0; turn < 100; ++turn) {
        kept += rejects(1400, 1500) ? 0 : 1;
    }
    EXPECT_GT(kept, 50);
}

TEST_F(Clocks, AreUnknownForOtherDevices) {
    EXPECT_EQ(Gpu::at("elsewhere"), nullptr);
    EXPECT_EQ(Gpu::at("mock")->freeBytes(), 1 << 30);
}

} // namespace
} // namespace opscope
