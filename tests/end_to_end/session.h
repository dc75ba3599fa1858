#pragma once

#include "db/store/store.h"
#include "tests/support/program.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace opscope::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

inline const std::string addCase = "ADD(type=f32,ne=[1024,8,1,1])";
inline const std::string matMulCase = "MUL_MAT(type_a=q4_0,type_b=f32,m=32,n=1,k=256)";
/// One thread and no ring keep the tests quick, also when several run at once.
inline const Words briefly{"--threads", "1", "--cache", "hot"};
inline const Words twoCases = briefly + Words{"--case", addCase, "--case", matMulCase};

/// A user in an empty folder.
class Session : public testing::Test {
protected:
    static std::string planted() { return binaryDir() / "test-bin/planted.so"; }

    Finished opscope(const Words& arguments) const { return runOpscope(m_folder, arguments); }

    Store store() const { return {m_folder / "opscope.db", Store::Access::Read}; }

    /// Runs `opscope compare`, and returns what it stored.
    Comparison compare(const Words& arguments, int status = 0) {
        m_last = opscope(Words{"compare"} + arguments);
        EXPECT_EQ(m_last.status, status) << m_last.err;
        return store().comparison(store().comparisons().back().id);
    }

    /// Expects one line on standard error that has these words, and nothing on standard output.
    void expectRefusal(const Words& arguments, int status, const std::string& words) const {
        const auto done = opscope(arguments);
        EXPECT_EQ(done.status, status) << done.err;
        EXPECT_EQ(done.out, "");
        EXPECT_EQ(std::ranges::count(done.err, '\n'), 1) << done.err;
        EXPECT_NE(done.err.find(words), std::string::npos) << done.err;
    }

    TempDir m_folder;
    Finished m_last;
};

} // namespace opscope::test
