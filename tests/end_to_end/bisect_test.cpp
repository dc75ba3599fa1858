#include "session.h"

#include <csignal>
#include <gmock/gmock.h>

namespace opscope::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Words smallAdd = briefly + Words{"--case", "ADD(type=f32,ne=[256,1,1,1])"};

class Bisect : public Session {
protected:
    /// Takes the arguments of make_repository.sh. A planted slowdown is far above any noise.
    void makeRepository(const Words& arguments) const {
        const std::string script = sourceDir() / "tests/end_to_end/make_repository.sh";
        const auto made = Program(Words{script, "my repo"} + arguments, m_folder.path()).wait();
        ASSERT_EQ(made.status, 0) << made.err;
    }

    std::string git(const Words& arguments) const {
        const auto out =
            Program(Words{"git", "-C", "my repo"} + arguments, m_folder.path()).wait().out;
        return out.substr(0, out.size() - 1);
    }

    static Words bisect(const std::string& build = "sh build.sh", const std::string& good = "c1") {
        return Words{"bisect", "--repo",     "my repo", "--good",      good, "--build",
                     build,    "--work-dir", "work",    "--tolerance", "60"} +
               smallAdd;
    }

    std::string firstBad(const std::string& tag) const {
        return "The first bad commit is " + git({"rev-parse", tag});
    }
};

TEST_F(Bisect, FindsTheCommitPastBrokenOnesAndLeavesTheCheckoutAlone) {
    makeRepository({"32", "21", "400", "15", "16", "17", "24"});
    m_folder.write("my repo/settings.h", "unsaved work");
    const auto state = [&] {
        return git({"status", "--porcelain", "--branch"}) + git({"worktree", "list"}) +
               git({"reflog"});
    };
    const auto before = state();
    const auto first = opscope(bisect());
    EXPECT_EQ(first.status, 0) << first.err;
    EXPECT_THAT(first.out, HasSubstr(firstBad("c21")));
    EXPECT_THAT(first.err, HasSubstr("is skipped; it does not build"));
    EXPECT_EQ(state(), before);
    EXPECT_EQ(readFile(m_folder / "my repo/settings.h"), "unsaved work");

    const auto again = opscope(bisect() + Words{"--format", "json"});
    EXPECT_THAT(again.out, HasSubstr(git({"rev-parse", "c21"})));
    EXPECT_THAT(again.err, Not(HasSubstr("building")));
}

TEST_F(Bisect, NamesEverySuspectThatBrokenCommitsHide) {
    makeRepository({"8", "5", "400", "4", "5"});
    const auto done = opscope(bisect());
    EXPECT_THAT(done.out, HasSubstr("is one of 3"));
    for (const auto* tag : {"c4", "c5", "c6"}) {
        EXPECT_THAT(done.out, HasSubstr(git({"rev-parse", tag})));
    }
}

TEST_F(Bisect, FindsAWrongAnswer) {
    makeRepository({"8", "3", "wrong"});
    EXPECT_THAT(opscope(bisect()).out, HasSubstr(firstBad("c3")));
}

TEST_F(Bisect, ContinuesAfterAnInterruptionOrAKill) {
    makeRepository({"16", "11", "400"});
    // The fourth build interrupts opscope, and the sixth kills it.
    const auto count = "'" + (m_folder / "count").string() + "'";
    const auto build =
        "echo >> " + count + "; case $(wc -l < " + count +
        ") in 4) kill -INT $PPID; sleep 100;; 6) kill -KILL $PPID; exit;; esac; sh build.sh";
    const auto interrupted = opscope(bisect(build));
    EXPECT_EQ(interrupted.status, 3);
    EXPECT_THAT(interrupted.err, HasSubstr("the same command continues"));
    EXPECT_EQ(opscope(bisect(build)).status, 128 + SIGKILL);
    const auto done = opscope(bisect(build));
    EXPECT_THAT(done.out, HasSubstr(firstBad("c11")));
    // The ends, four halvings and the proof, each once; and two builds were cut off.
    EXPECT_EQ(store().comparisons().size(), 6U);
    EXPECT_EQ(readFile(m_folder / "count").size(), 8U);
    EXPECT_THAT(git({"worktree", "list"}), Not(HasSubstr("\n")));
}

TEST_F(Bisect, SaysWhyItCannotStart) {
    makeRepository({"4", "9", "0", "2"});
    expectRefusal(bisect("sh build.sh", "c99"), 2, "--good c99: the repository has no such commit");
    expectRefusal(bisect("sh build.sh", "c3") + Words{"--bad", "c1"}, 2, "must be an ancestor");
    expectRefusal(bisect() + Words{"-o", "ADDD"}, 2, "unknown op ADDD");
    EXPECT_THAT(opscope(bisect("sh build.sh", "c2")).err,
                HasSubstr("--good commit does not build"));
    EXPECT_THAT(opscope(bisect("true")).err, HasSubstr("neither a shared ggml nor a plugin"));
    const auto flat = opscope(bisect());
    EXPECT_EQ(flat.status, 3);
    EXPECT_THAT(flat.err, HasSubstr("no selected case is slower"));
}

TEST_F(Bisect, HistoryTakesItsOrderFromTheRepository) {
    makeRepository({"12", "7", "0"});
    std::vector<opscope::Run> runs;
    for (const int number : {5, 12, 1, 8, 3, 10, 7, 2, 11, 4, 9, 6, 13}) {
        runs.push_back({{.label = "c" + std::to_string(number), .origin = "measured"},
                        {{.key = {addCase, "cpu", 1}, .timeUs = number < 7 ? 10 : 12}}});
    }
    Store(m_folder / "opscope.db", Store::Access::Write).add(runs);
    const auto listed = opscope({"history", "--repo", "my repo"}).out;
    EXPECT_THAT(listed, HasSubstr("1 step slower and 0 faster"));
    EXPECT_THAT(listed, HasSubstr("Change 7"));
    EXPECT_THAT(listed, HasSubstr("Left out: 1 run"));
    EXPECT_THAT(opscope({"history", "--repo", "my repo", "--open", "1"}).out, HasSubstr("c6 → c7"));
    EXPECT_THAT(opscope({"history", "--repo", "my repo", "-o", "MUL"}).out, HasSubstr("No case"));
    expectRefusal({"history", "--repo", "my repo", "--open", "2"}, 2, "from 1 to 1");
    expectRefusal({"history", "--repo", "my repo", "--branch", "none"}, 2, "bad revision");

    const Words run = Words{"run", "--db", "../own.db", "--commit", "c9"} + smallAdd;
    ASSERT_EQ(Program(opscopeCommand(run), m_folder / "my repo").wait().status, 0);
    const Facts facts = Store(m_folder / "own.db", Store::Access::Read).runs().at(0).build.facts;
    EXPECT_EQ(facts.at("build number"), "9");
    EXPECT_EQ(facts.at("commit time"), "2023-11-14T22:13:29Z");
}

} // namespace
} // namespace opscope::test
