#include "session.h"

#include <gmock/gmock.h>
#include <unistd.h>

namespace opscope::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

const Words threeCases =
    briefly + Words{"--case", "ADD(type=f32,ne=[{256,512,1024},8,1,1])", "--tolerance", "60"};

class Fleet : public Session {
protected:
    Finished succeed(const Words& arguments) const {
        auto done = opscope(arguments);
        EXPECT_EQ(done.status, 0) << done.err;
        return done;
    }

    Comparison only(const std::string& file) const {
        return Store(m_folder / file, Store::Access::Read).comparison(1);
    }

    void compareShard(const std::string& shard, const std::string& file) const {
        succeed(Words{"compare", "builtin", planted(), "--shard", shard, "--db", file} +
                threeCases);
    }
};

TEST_F(Fleet, MergingJoinsShardsAndASecondTimeChangesNothing) {
    compareShard("1/2", "one.db");
    compareShard("2/2", "two.db");
    succeed({"merge", "two.db"});
    EXPECT_EQ(store().comparison(1), only("two.db"));
    EXPECT_THAT(succeed({"merge", "one.db", "two.db"}).err, HasSubstr("joined 1 set"));

    const Comparison whole = store().comparison(3);
    ASSERT_EQ(whole.cases.size(), 3U);
    const Comparison second = only("two.db");
    EXPECT_EQ(whole.after.results[whole.cases[2].after], second.after.results[0]);
    EXPECT_EQ(whole.cases[2].interval, second.cases[0].interval);
    EXPECT_THAT(succeed({"machines"}).out, HasSubstr("on 1 device"));

    succeed({"merge", "one.db", "two.db", "--db", "other.db"});
    const auto bytes = readFile(m_folder / "opscope.db");
    EXPECT_THAT(succeed({"merge", "one.db", "two.db", "other.db", "opscope.db"}).err,
                HasSubstr("added 0 runs and 0 comparisons"));
    EXPECT_TRUE(readFile(m_folder / "opscope.db") == bytes);
}

TEST_F(Fleet, MergingBringsAResumedComparisonUpToDate) {
    const Words request = Words{"compare", "builtin", planted(), "--db", "node.db"} + threeCases;
    succeed(request + Words{"--time-limit", "0.001ms"});
    fs::copy(m_folder / "node.db", m_folder / "early.db");
    succeed({"merge", "node.db"});
    EXPECT_FALSE(store().comparison(1).complete);
    succeed(request + Words{"--resume"});
    succeed({"merge", "node.db", "early.db"});
    EXPECT_EQ(store().comparisons().size(), 1U);
    EXPECT_EQ(store().comparison(1), only("node.db"));
}

TEST_F(Fleet, OneFileImportedOnTwoMachinesIsOneRunAndABadFileChangesNothing) {
    m_folder.write("log.txt", "Vulkan Timings:\nADD: 2 x 3.5 us\n");
    succeed({"import", "log.txt", "--db", "one.db"});
    succeed({"import", "log.txt", "--db", "two.db"});
    expectRefusal({"merge", "one.db", "log.txt"}, 2, "not an opscope database");
    EXPECT_FALSE(fs::exists(m_folder / "opscope.db"));
    succeed({"merge", "one.db", "two.db"});
    EXPECT_EQ(store().runs().size(), 1U);
}

TEST_F(Fleet, SlurmRunsTheTasksAndAFailedOneIsNamedAndRerun) {
    if (geteuid() != 0) {
        GTEST_SKIP() << "Slurm's node daemon needs root";
    }
    fs::copy(planted(), m_folder / "it's new.so");
    // The build goes missing while partition b's tasks wait.
    const auto* scenario = R"sh(
        opscope=$1; shift
        scontrol update PartitionName=b State=DOWN
        "$opscope" submit builtin "it's new.so" --partition a,b --shards 2 --dir 'my jobs' --no-wait \
            --after-env PLANTED_SLOWDOWN=400 --fail-over 100 "$@" || exit
        while squeue --noheader --partition a | grep -q .; do sleep 0.2; done
        mv "it's new.so" away.so
        scontrol update PartitionName=b State=UP
        "$opscope" submit --collect 'my jobs' >first.out 2>first.err
        mv away.so "it's new.so"
        cp 'my jobs/a-1.db' kept.db
        "$opscope" submit --rerun 'my jobs'
    )sh";
    const auto done =
        Program(Words{sourceDir() / "tests/end_to_end/with_slurm.sh", "sh", "-c", scenario, "sh"} +
                    opscopeCommand(threeCases),
                m_folder.path())
            .wait();
    const auto first = readFile(m_folder / "first.err");
    EXPECT_THAT(first, HasSubstr("b-2 failed (task 2 of job"));
    EXPECT_THAT(first, HasSubstr("on node1: opscope: it's new.so does not exist"));
    EXPECT_THAT(first, HasSubstr("2 of 4 tasks failed; opscope submit --rerun 'my jobs'"));
    EXPECT_THAT(first, Not(HasSubstr("a-1 failed")));
    EXPECT_THAT(readFile(m_folder / "first.out"), HasSubstr("3 slower"));

    EXPECT_EQ(done.status, 1) << done.err;
    EXPECT_THAT(done.err, HasSubstr("over 100% slower"));
    EXPECT_THAT(done.out, HasSubstr("on 2 devices"));
    EXPECT_THAT(done.out, HasSubstr("b (node1)"));
    EXPECT_EQ(only("kept.db"), only("my jobs/a-1.db"));
    // Four tasks, and the whole of each partition.
    ASSERT_EQ(store().comparisons().size(), 6U);
    EXPECT_EQ(store().comparison(6).cases.size(), 3U);
}

TEST_F(Fleet, SubmitRefusesMistakesBeforeAnyJob) {
    expectRefusal({"submit"}, 2, "needs BEFORE and AFTER");
    expectRefusal({"submit", "builtin", "missing"}, 2, "missing does not exist");
    expectRefusal({"submit", "builtin", "builtin", "--suite", "none"}, 2, "--suite none");
    expectRefusal({"submit", "builtin", "builtin", "--nodes", "n[1-4]"}, 2, "once, and in full");
    expectRefusal({"submit", "--collect", "."}, 2, "holds no submission");
    EXPECT_TRUE(fs::is_empty(m_folder.path()));
}

} // namespace
} // namespace opscope::test
