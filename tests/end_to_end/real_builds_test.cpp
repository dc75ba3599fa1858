#include "session.h"

#include <fstream>

namespace opscope::test {
namespace {

namespace fs = std::filesystem;

class RealBuilds : public Session {
protected:
    void SetUp() override {
        if (!llamaBuild(5649) || !llamaBuild(9222)) {
            GTEST_SKIP() << "./dev test fetches these builds where micromamba is installed";
        }
    }

    static std::string oldest() { return *llamaBuild(5649); }
    static std::string newest() { return *llamaBuild(9222); }

    /// The CPU libraries of the newest build, in `folder`/bin, as a release has them.
    void copyNewestTo(const std::string& folder) const {
        fs::create_directories(m_folder / folder / "bin");
        for (const auto* name : {"libggml-base.so.0", "libggml-cpu.so.0", "libgomp.so.1",
                                 "libstdc++.so.6", "libgcc_s.so.1"}) {
            fs::copy_file(fs::path(newest()) / "lib" / name, m_folder / folder / "bin" / name);
        }
    }

    std::string hashOfRun(const std::string& build) const {
        const auto done = opscope(Words{"run", build, "--case", addCase} + briefly);
        EXPECT_EQ(done.status, 0) << done.err;
        return store().runs().back().build.hash;
    }

    static void expectAllRight(const opscope::Run& run) {
        for (const auto& result : run.results) {
            EXPECT_EQ(result.status, Status::Ok) << result.key.caseText << ": " << result.reason;
            EXPECT_TRUE(result.nmse && result.timeUs) << result.key.caseText;
        }
    }
};

const Words fiveOps{
    "--case",      matMulCase,
    "--case",      addCase,
    "--case",      "MUL_MAT(type_a=f16,type_b=f32,m=16,n=3,k=64,bs=[2,3],per=[0,2,1,3])",
    "--case",      "GET_ROWS(type=q8_0,n=256,m=50,r=4)",
    "--case",      "RMS_NORM(type=f32,ne=[64,6,4,2],v=1,eps=0.00001)",
    "--case",      "SOFT_MAX(type=f32,ne=[64,4,1,1],mask=1,nr23=[8,1],scale=0.1,max_bias=8)",
    "--tolerance", "90"};

TEST_F(RealBuilds, OldestAndNewestAgreeWithTheReference) {
    const auto comparison = compare(Words{oldest(), newest(), "--threads", "1"} + fiveOps);
    EXPECT_EQ(comparison.cases.size(), 6U);
    expectAllRight(comparison.before);
    expectAllRight(comparison.after);
    EXPECT_NE(comparison.before.build.hash, comparison.after.build.hash);
    EXPECT_EQ(comparison.after.build.facts.at("ggml version"), "0.12.0");
    EXPECT_TRUE(comparison.after.results.at(0).facts.contains("ring"));
}

TEST_F(RealBuilds, EveryTypeThatABuildHasMultipliesRight) {
    for (const auto& [build, lacking] : {std::pair(oldest(), 4), std::pair(newest(), 1)}) {
        ASSERT_EQ(
            opscope(Words{"run", build, "--case", "MUL_MAT(type_a=*,type_b=f32,m=64,n=2,k=512)"} +
                    briefly)
                .status,
            0);
        auto run = store().run(store().runs().back().id);
        EXPECT_EQ(std::erase_if(run.results,
                                [](const Result& result) {
                                    return result.reason.starts_with("this build has no type");
                                }),
                  lacking);
        EXPECT_EQ(run.results.size(), 28U - lacking);
        expectAllRight(run);
    }
}

TEST_F(RealBuilds, VulkanIsComparedWithTheBuiltInCpuKernels) {
    const auto comparison =
        compare(Words{"builtin", newest(), "--after-backend", "Vulkan0", "--after-env",
                      "GGML_VK_VISIBLE_DEVICES=0", "--time-limit", "200s"} +
                fiveOps + briefly);
    EXPECT_EQ(comparison.cases.size(), 6U);
    expectAllRight(comparison.after);
    EXPECT_EQ(comparison.after.results.at(0).key.backend, "vulkan");
    EXPECT_NE(comparison.after.build.facts.at("vulkan features").find("warp_size="),
              std::string::npos);
}

TEST_F(RealBuilds, AMissingBackendCannotBeMeasured) {
    expectRefusal({"run", oldest(), "--backend", "cuda"}, 3, "no device cuda");
}

TEST_F(RealBuilds, ACopyIsMeasuredAsItselfAfterTheOriginalIsRebuilt) {
    copyNewestTo("build");
    // As a run path does, this sends the loader to the original folder.
    const auto original = (m_folder / "build/bin").string();
    fs::copy(m_folder / "build", m_folder / "build-old", fs::copy_options::recursive);
    const auto hashBefore = hashOfRun("build");
    std::ofstream(m_folder / "build/bin/libggml-base.so.0", std::ios::app) << "rebuilt";
    const auto comparison = compare(Words{"build-old", "build", "--before-env",
                                          "LD_LIBRARY_PATH=" + original, "--tolerance", "90"} +
                                    twoCases);
    EXPECT_EQ(comparison.before.build.hash, hashBefore);
    EXPECT_NE(comparison.after.build.hash, hashBefore);
}

TEST_F(RealBuilds, AReleaseArchiveIsTheSameBuildAsItsFolder) {
    copyNewestTo("llama-b9222");
    ASSERT_EQ(Program({"tar", "cf", "release.tar", "llama-b9222"}, m_folder.path()).wait().status,
              0);
    setenv("XDG_CACHE_HOME", (m_folder / "cache").c_str(), 1);
    EXPECT_EQ(hashOfRun("release.tar"), hashOfRun(newest()));
    fs::resize_file(m_folder / "release.tar", 100'000);
    expectRefusal({"run", "release.tar"}, 2, "release.tar: Truncated");
    unsetenv("XDG_CACHE_HOME");
}

} // namespace
} // namespace opscope::test
