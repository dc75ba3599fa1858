// Runs on the first Vulkan device, which is llvmpipe where there is no GPU, with validation on.

#include "session.h"

#include <set>

namespace opscope::test {
namespace {

/// Far tighter than the catalogue's tolerances: rounding to f32, to f16, and to 8-bit activations.
constexpr double kExact = 0;
constexpr double kFloat = 1e-11;
constexpr double kHalf = 1e-6;
constexpr double kByteActivations = 5e-5;

class VulkanKernels : public Session {
protected:
    VulkanKernels() { setenv("OPSCOPE_VULKAN_VALIDATE", "1", 1); }
    ~VulkanKernels() override { unsetenv("OPSCOPE_VULKAN_VALIDATE"); }

    std::vector<Result> resultsOf(Words command, const Words& cases) {
        for (const std::string& text : cases) {
            command = command + Words{"--case", text};
        }
        const Finished done = opscope(command + Words{"--backend", "vulkan"});
        EXPECT_EQ(done.status, 0) << done.err;
        return store().run(store().runs().back().id).results;
    }

    /// Returns how many results there were.
    size_t expectRight(const Words& cases, double limit, const Words& command = {"check"}) {
        const auto results = resultsOf(command, cases);
        EXPECT_GE(results.size(), cases.size());
        for (const Result& result : results) {
            EXPECT_EQ(result.status, Status::Ok) << result.key.caseText << ": " << result.reason;
            EXPECT_LE(result.nmse.value_or(1), limit) << result.key.caseText;
        }
        return results.size();
    }
};

TEST_F(VulkanKernels, DecodeEveryFormatExactly) {
    EXPECT_GE(expectRight({"GET_ROWS(type=*,n=768,m=5,r=4,be1=2,v=1)"}, kExact), 28);
}

// Compiling takes llvmpipe up to seconds a pipeline. Beyond its decoder, a format differs in its
// offsets, groups, interleaving, tables and skew, and these have each of those.
TEST_F(VulkanKernels, MultiplyBlocksByOneColumn) {
    expectRight({"MUL_MAT(type_a={q2_0,q2_K,q6_K,iq1_s},m=43,n=1,k=768)"}, kByteActivations);
}

TEST_F(VulkanKernels, MultiplyBlocksInTiles) {
    expectRight({"MUL_MAT(type_a={q1_0,q2_K,iq2_xs},m=70,n=13,k=512)"}, kHalf);
}

TEST_F(VulkanKernels, MultiplyRowsThatEndWithinAUnit) {
    for (const char* weights : {"model", "plain"}) {
        expectRight(
            {"MUL_MAT(type_a=mxfp4,m=19,n={3,9},k=160)", "MUL_MAT(type_a=q5_1,m=19,n=2,k=96)"},
            kByteActivations, {"check", "--weights", weights});
    }
}

TEST_F(VulkanKernels, MultiplyEveryLayout) {
    expectRight({"MUL_MAT(type_a={f32,f16,bf16},m=83,n=3,k={1293,256})",
                 "MUL_MAT(type_a=f16,m=16,n=1,k=256,bs=[3,2],nr=[2,2])",
                 "MUL_MAT(type_a=f16,type_b=q8_0,m=40,n=3,k=96,k_v=160)"},
                kFloat);
    expectRight({"MUL_MAT(type_a={f32,bf16},m=65,n=77,k={1,72})",
                 "MUL_MAT(type_a={f16,q4_1},type_b=f16,m=17,n=9,k=64,bs=[2,3],per=[0,2,1,3])",
                 "MUL_MAT(type_a=f16,m=20,n=10,k=2100)",
                 "MUL_MAT_ID(type_a={f16,q4_0},n_mats=8,n_used=3,b={0,1},m=70,n=43,k=64)"},
                kHalf);
    expectRight({"MUL_MAT_ID(type_a={f16,q4_K},n_mats=4,n_used=2,m=33,n=3,k=256)",
                 "MUL_MAT(type_a=q4_0,m=16,n=8,k=32,bs=[2,3],per=[0,3,2,1])",
                 "MUL_MAT(type_a=q8_0,m=64,n=2,k=64,o=3)"},
                kByteActivations);
}

TEST_F(VulkanKernels, EveryVariantIsRight) {
    const Words tune{"tune", "--cache", "hot", "--tolerance", "90"};
    EXPECT_GT(expectRight({"MUL_MAT(type_a=q8_0,m=40,n=1,k=32)"}, kByteActivations, tune), 4);
    EXPECT_GT(expectRight({"MUL_MAT(type_a=f16,m=20,n=9,k=128)"}, kHalf, tune), 2);
}

TEST_F(VulkanKernels, Copy) {
    expectRight(
        {"GET_ROWS(type=i32,n=7,m=5,r=4,be1=3,be2=2)",
         "GET_ROWS(type={f16,bf16,f32},n=400,m=9,r=20)",
         "CPY(type_src=f32,type_dst={f16,bf16,i32},ne_src=[301,7,2,1])",
         "CPY(type_src=f32,type_dst=f32,ne_src=[130,192,2,1],_src_transpose=1)",
         ("CPY(type_src=f16,type_dst=f16,ne_src=[1,2,3,4],permute_src=[0,3,1,2],permute_dst="
          "[0,2,1,3])"),
         ("CPY(type_src=f16,type_dst=f32,ne_src=[6,10,4,1],permute_src=[2,0,1,3],ne_dst=[16,"
          "15,1,1])"),
         "CPY(type_src=q4_0,type_dst={f16,q4_0},ne_src=[32,5,3,1],permute_src=[0,2,1,3])"},
        kExact);
}

TEST_F(VulkanKernels, ElementOps) {
    Words cases{"ADD(type=f32,ne=[1,1,1,1],nf=3)", "MUL(type=f32,ne=[10,5,4,3],perm1=1)",
                "SCALE(type=f32,ne=[64,40,1,1],scale=3,bias=1,inplace=1)",
                "SWIGLU_OAI(type=f32,ne_a=[77,9,2,1],alpha=0.5,limit=7.0)",
                "SWIGLU(type=f32,ne_a=[77,9,2,1],v=1,split)"};
    for (const std::string op : {"ADD", "SUB", "MUL", "DIV"}) {
        cases.push_back(op + "(type=f32,ne=[10,5,4,3],nr=[2,1,2,2])");
    }
    for (const std::string op : {"RELU", "SIGMOID", "SILU", "GELU", "GELU_ERF", "GELU_QUICK"}) {
        cases.push_back(op + "(type=f32,ne_a=[128,7,1,1])");
    }
    for (const std::string op : {"REGLU", "SWIGLU", "GEGLU", "GEGLU_ERF", "GEGLU_QUICK"}) {
        cases.push_back(op + "(type=f32,ne_a=[5,7,3,2],v=1,swapped=1)");
    }
    expectRight(cases, kFloat);
    expectRight({"ADD(type=f16,ne=[64,3,1,1],nr=[2,3,1,1])"}, kExact);
}

TEST_F(VulkanKernels, RowOps) {
    expectRight({"RMS_NORM(type=f32,ne=[1025,20,2,1],eps=0.1)",
                 "RMS_NORM(type=f32,ne=[64,5,4,3],eps=0,inplace=1)",
                 "RMS_NORM_MUL_ADD(type=f32,ne=[67,5,4,3],eps=0.1,broadcast={0,1})",
                 "SOFT_MAX(type=f32,ne=[5023,2,2,1])",
                 "SOFT_MAX(type=f32,ne=[77,4,1,1],scale=200.0,inplace=1)",
                 ("SOFT_MAX(type=f32,ne=[15,16,2,1],mask=1,sinks=1,m_prec=f16,nr23=[3,2],scale=0.1,"
                  "max_bias=8.0)")},
                kFloat);
    // The angle is an f32, and up to 512.
    expectRight(
        {"ROPE(type=f32,ne_a=[128,3,5,1],n_dims=128,mode={0,8,40})",
         "ROPE(type=f32,ne_a=[80,3,2,2],n_dims=20,mode=2,fs=1.4245,ef=0.7465,af=1.4245,ff=1,v=1)",
         "ROPE(type=f32,ne_a=[80,3,2,1],n_dims=22,mode=0,ff=1,n_offs=6,inplace=1)",
         "ROPE(type=f32,ne_a=[80,3,2,1],n_dims=80,mode=24)"},
        1e-9);
}

TEST_F(VulkanKernels, Attention) {
    expectRight(
        {"FLASH_ATTN_EXT(hsk=64,hsv=64,nh=2,nr23=[4,1],kv=1100,nb=1,mask=1)",
         "FLASH_ATTN_EXT(hsk=40,hsv=40,nh=2,nr23=[3,2],kv=113,nb=3,mask=1,sinks=1,max_bias=8.0)"},
        kFloat);
    expectRight(
        {"FLASH_ATTN_EXT(hsk=72,hsv=32,nh=1,nr23=[2,1],kv=512,nb=75,mask=1,logit_softcap=10.0)",
         ("FLASH_ATTN_EXT(hsk=64,hsv=64,nh=2,kv=200,nb=3,mask=1,type_K=q5_1,type_V=iq4_nl,permute=["
          "0,2,1,3])")},
        kByteActivations);
}

TEST_F(VulkanKernels, DescribeDeviceTimeAndPipelines) {
    const Result result =
        resultsOf({"run", "--cache", "hot"}, {"MUL_MAT(type_a=q4_0,m=64,n=16,k=64)"}).at(0);
    EXPECT_GT(std::stod(result.facts.at("device time (us)")), 0);
    EXPECT_TRUE(result.facts.at("kernels").starts_with("halve; multiply_tile"));
    EXPECT_NE(result.facts.at("kernel 2").find(" us, grid 1, block "), std::string::npos);
}

TEST_F(VulkanKernels, SayWhatTheyCannotDo) {
    const auto results =
        resultsOf({"check"}, {"ELU(type=f32,ne_a=[8,1,1,1])",
                              "CPY(type_src=f32,type_dst=q4_K,ne_src=[256,1,1,1])", addCase});
    std::set<std::string> reasons;
    for (const Result& result : results) {
        reasons.insert(result.reason);
    }
    EXPECT_EQ(reasons,
              (std::set<std::string>{"", "no built-in kernel for ELU", "no kernel writes q4_K"}));
    expectRefusal({"run", "--backend", "vulkan:99", "--case", addCase}, 3, "no device vulkan:99");
}

} // namespace
} // namespace opscope::test
