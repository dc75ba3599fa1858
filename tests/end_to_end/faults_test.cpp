#include "session.h"

#include <csignal>
#include <functional>
#include <sstream>
#include <unistd.h>

namespace opscope::test {
namespace {

struct Fault {
    std::string name;
    Status status;
    std::string reason;
};

void PrintTo(const Fault& fault, std::ostream* stream) { *stream << fault.name; }

class PlantedFault : public Session, public testing::WithParamInterface<Fault> {};

TEST_P(PlantedFault, CostsOneResultAndFailsTheGate) {
    const auto comparison =
        compare(Words{planted(), planted(), "--after-env", "PLANTED_FAULT=" + GetParam().name,
                      "--after-env", "PLANTED_OP=ADD", "--before-env", "PLANTED_SLOWDOWN=200",
                      "--timeout", "3s", "--fail-over", "50"} +
                    twoCases,
                1);
    const auto& broken = comparison.after.results.at(0);
    EXPECT_EQ(broken.status, GetParam().status);
    EXPECT_NE(broken.reason.find(GetParam().reason), std::string::npos) << broken.reason;
    EXPECT_FALSE(broken.timeUs);
    EXPECT_TRUE(comparison.before.results.at(0).timeUs);
    EXPECT_EQ(comparison.cases.at(0).verdict, Verdict::Failed);
    EXPECT_EQ(comparison.cases.at(1).verdict, Verdict::Faster);
}

INSTANTIATE_TEST_SUITE_P(
    , PlantedFault,
    testing::Values(Fault{"wrong", Status::Wrong, "NMSE"},
                    Fault{"idle", Status::Wrong, "unwritten"},
                    Fault{"overrun", Status::Wrong, "outside"},
                    Fault{"abort", Status::Crashed, "planted assertion failed"},
                    Fault{"killed", Status::Crashed, "memory"},
                    Fault{"exit", Status::Crashed, "exited"},
                    Fault{"error", Status::Crashed, "planted device error"},
                    Fault{"hang", Status::Timeout, "no answer"},
                    Fault{"unsupported", Status::Unsupported, "planted refusal"}));

bool eventually(const std::function<bool()>& holds) {
    for (int attempt = 0; attempt < 6000 && !holds(); ++attempt) {
        usleep(10'000);
    }
    return holds();
}

/// The letter that `ps` shows, or X for a process that is gone.
char stateOf(pid_t process) {
    const auto stat = readFile("/proc/" + std::to_string(process) + "/stat");
    return stat.empty() ? 'X' : stat.at(stat.rfind(')') + 2);
}

std::vector<pid_t> childrenOf(pid_t process) {
    std::vector<pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const auto stat = readFile(entry.path() / "stat");
        std::istringstream fields(stat.substr(stat.rfind(')') + 1));
        char state = 0;
        pid_t parent = 0;
        if (fields >> state >> parent && parent == process &&
            std::isdigit(entry.path().filename().c_str()[0]) != 0) {
            children.push_back(std::stoi(stat));
        }
    }
    return children;
}

class Faults : public Session {
protected:
    /// No tolerance is this tight, so it goes on for all its rounds.
    static Words longComparison() {
        return Words{"builtin", "builtin", "--case",
                     "ADD(type=f32,ne=[{1024,2048,3072,4096},{8,9,10,11},1,1])"} +
               briefly;
    }

    size_t storedRounds() const {
        if (!std::filesystem::exists(m_folder / "opscope.db") ||
            opscope({"show", "1"}).status != 0) {
            return 0;
        }
        const auto results = store().run(1).results;
        return results.empty() ? 0 : results.front().rounds.size();
    }
};

TEST_F(Faults, NoWorkerOutlivesAKilledCollector) {
    Program collector(
        opscopeCommand(Words{"compare", planted(), planted(), "--after-env", "PLANTED_FAULT=hang"} +
                       twoCases),
        m_folder.path());
    std::vector<pid_t> workers;
    std::string states;
    ASSERT_TRUE(eventually([&] {
        workers = childrenOf(collector.pid());
        usleep(200'000);
        states.clear();
        std::ranges::transform(workers, std::back_inserter(states), stateOf);
        return states == "TS" || states == "ST";
    })) << states;
    kill(collector.pid(), SIGKILL);
    collector.wait();
    for (const pid_t worker : workers) {
        EXPECT_TRUE(eventually([&] { return stateOf(worker) == 'X' || stateOf(worker) == 'Z'; }));
    }
}

class Stopping : public Faults, public testing::WithParamInterface<int> {};

TEST_P(Stopping, KeepsWhatWasMeasuredAndResumes) {
    Program collector(opscopeCommand(Words{"compare", "--tolerance", "0.0001"} + longComparison()),
                      m_folder.path());
    ASSERT_TRUE(eventually([&] { return storedRounds() > 0; }));
    kill(collector.pid(), GetParam());
    EXPECT_EQ(collector.wait().status, GetParam() == SIGKILL ? 128 + SIGKILL : 3);
    const auto stopped = store().comparison(1);
    EXPECT_FALSE(stopped.complete);
    EXPECT_EQ(stopped.cases.size() + stopped.unmatched.size(), 16U);

    const auto resumed = compare(Words{"--resume", "--tolerance", "90"} + longComparison());
    EXPECT_EQ(resumed.id, 1);
    EXPECT_TRUE(resumed.complete);
    EXPECT_EQ(resumed.tolerance, 0.9);
    EXPECT_EQ(resumed.cases.size(), 16U);
    EXPECT_EQ(resumed.before.results.at(0).rounds.at(0), stopped.before.results.at(0).rounds.at(0));
    EXPECT_GE(resumed.cases.back().rounds, 4);
}

INSTANTIATE_TEST_SUITE_P(, Stopping, testing::Values(SIGINT, SIGHUP, SIGKILL));

TEST_F(Faults, ACrashAfterOtherCasesBlamesNoCaseButFailsTheGate) {
    const auto comparison =
        compare(Words{planted(), planted(), "--after-env", "PLANTED_FAULT=damage", "--before-env",
                      "PLANTED_SLOWDOWN=200", "--fail-over", "50"} +
                    twoCases,
                1);
    EXPECT_EQ(comparison.cases.at(0).verdict, Verdict::Faster);
    EXPECT_EQ(comparison.cases.at(1).verdict, Verdict::Faster);
    EXPECT_NE(m_last.out.find("After: A worker crashed in"), std::string::npos) << m_last.out;
}

TEST_F(Faults, ResumeLeavesOtherConditionsAlone) {
    const Words command = Words{"builtin", "builtin", "--tolerance", "90", "--resume"} + twoCases;
    compare(command);
    EXPECT_EQ(compare(command + Words{"--weights", "plain"}).id, 2);
    EXPECT_NE(m_last.err.find("began anew"), std::string::npos);
}

TEST_F(Faults, ATimeLimitLeavesTheGateUndecided) {
    const auto comparison =
        compare(Words{"--time-limit", "1ms", "--fail-over", "5"} + longComparison(), 3);
    EXPECT_FALSE(comparison.complete);
}

TEST_F(Faults, ACaseTooLargeForMemoryCostsOneResult) {
    ASSERT_EQ(
        opscope(Words{"run", "--case", "ADD(type=f32,ne=[1048576,65536,1,1])"} + twoCases).status,
        0);
    const auto results = store().run(1).results;
    EXPECT_NE(results.at(0).reason.find("GB of memory"), std::string::npos);
    EXPECT_TRUE(results.at(1).timeUs);
}

TEST_F(Faults, TheTimedThreadIsPinned) {
    const auto comparison =
        compare({planted(), planted(), "--after-env", "PLANTED_FAULT=report-cpus", "--threads", "1",
                 "--case", addCase, "--tolerance", "90"});
    EXPECT_EQ(comparison.after.results.at(0).facts.at("allowed cpus"), "1");
}

} // namespace
} // namespace opscope::test
