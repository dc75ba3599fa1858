#include "kernels/cases/selection.h"
#include "runner.h"

#include <gtest/gtest.h>

namespace opscope::test {
namespace {

/// Far tighter than the catalogue's tolerances: rounding to f32, to f16, and to bf16 or bytes.
constexpr double kExact = 0;
constexpr double kFloat = 1e-11;
constexpr double kHalf = 2e-6;
constexpr double kCoarse = 5e-5;

/// Every variant of every case that the patterns stand for.
void expectRight(const std::string& op, const std::vector<std::string>& patterns, double limit,
                 const RunOptions& options = {}) {
    for (const std::string& pattern : patterns) {
        for (const Case& opCase : expandCase((op + "(").append(pattern).append(")"))) {
            for (const Outcome& outcome : runOnCuda(opCase, options)) {
                const bool isCoarse =
                    outcome.variant.starts_with("bytes") ||
                    (limit == kHalf && opCase.text().find("bf16") != std::string::npos);
                EXPECT_TRUE(outcome.failure.empty() && outcome.hasIntactGuards &&
                            outcome.nmse <= (isCoarse ? kCoarse : limit))
                    << opCase.text() << " " << outcome.variant << ": NMSE " << outcome.nmse << " "
                    << outcome.failure;
            }
        }
    }
}

TEST(CudaKernels, MultiplyEveryType) {
    // Rows, columns and depth all leave a rest after a tile and a slice.
    expectRight("MUL_MAT", {"type_a=*,type_b=f32,m=83,n={1,13},k=3328"}, kHalf);
    expectRight("MUL_MAT", {"type_a=*,type_b=f32,m=83,n={1,3},k=1280"}, kHalf,
                {.modelWeights = false, .variants = "portable"});
    expectRight("MUL_MAT_ID", {"type_a=*,type_b=f32,n_mats=4,n_used=2,m=33,n=3,k=256"}, kHalf,
                {.variants = "portable"});
}

TEST(CudaKernels, MultiplyEveryLayout) {
    const std::string types = "type_a={f16,q4_1},";
    expectRight("MUL_MAT",
                {types + "type_b=f32,m=16,n=1,k=256,bs=[3,2],nr=[2,2]",
                 types + "type_b=f16,m=17,n=9,k=64,bs=[2,3],per=[0,2,1,3]",
                 types + "type_b=f32,m=16,n=8,k=32,bs=[2,3],per=[0,3,2,1]",
                 types + "type_b=q8_0,m=40,n=3,k=96,k_v=160", types + "type_b=f32,m=1,n=600,k=32",
                 types + "type_b=f32,m=9000,n=2,k=64,o=3", types + "type_b=f32,m=24,n=1,k=40032",
                 "type_a=f32,type_b=f32,m=65,n=77,k={1,13}"},
                kHalf);
    expectRight("MUL_MAT_ID",
                {types + "type_b=f32,n_mats=8,n_used=8,b=1,m=70,n=17,k=64",
                 types + "type_b=f32,n_mats=70,n_used=2,m=64,n={1,200},k=3104"},
                kHalf);
}

TEST(CudaKernels, W4a16) {
    expectRight("MUL_MAT_W4A16",
                {"type=bf16,m=264,n={5,16,27,64},k=1408,group={-1,32,64,128},zp=1",
                 "type={f16,bf16},m=72,n={1,9,32,33,300},k=128,group=64,zp=0",
                 "type=f16,m=34000,n={8,100},k=1024,group=32,zp=1",
                 "type=bf16,m=264,n={1,7,150},k=256,group=128,zp=1,n_mats=9,n_used=3,b={0,1}"},
                kHalf);
    expectRight("MUL_MAT_W4A16", {"type=f16,m=40,n=3,k=384,group=32,zp=1"}, kHalf,
                {.modelWeights = false});
}

TEST(CudaKernels, DecodeEveryTypeExactly) {
    expectRight("GET_ROWS", {"type=*,n=768,m=5,r=4,be1=2,v=1", "type=i32,n=7,m=5,r=4,be1=3,be2=2"},
                kExact);
    expectRight("CPY", {"type_src=*,type_dst=f32,ne_src=[256,3,2,2],permute_src=[0,2,1,3]"},
                kExact);
}

TEST(CudaKernels, Copy) {
    expectRight(
        "CPY",
        {"type_src=f32,type_dst={f16,bf16},ne_src={[301,70,2,1],[64,3,1,1]}",
         "type_src=f32,type_dst=f32,ne_src=[130,192,2,1],_src_transpose=1",
         "type_src=f16,type_dst=f16,ne_src=[1,2,3,4],permute_src=[0,3,1,2],permute_dst=[0,2,1,3]",
         "type_src=f16,type_dst=f32,ne_src=[6,10,4,1],permute_src=[2,0,1,3],ne_dst=[16,15,1,1]",
         "type_src={f32,i32},type_dst={f32,i32},ne_src=[33,2,1,1]"},
        kExact);
}

TEST(CudaKernels, Elements) {
    for (const auto* op : {"ADD", "SUB", "MUL", "DIV"}) {
        expectRight(op,
                    {"type={f32,f16},ne={[10,5,4,3],[16,5,1,3],[1,1,37,1]},nr=[2,1,2,2]",
                     "type=f32,ne=[10,5,4,3],perm1=1", "type=f32,ne=[9,5,4,6],src_overlap=1"},
                    kExact);
    }
    expectRight("SCALE", {"type=f32,ne=[11,3,2,1],scale=2.5,bias=1,inplace={0,1}"}, kFloat);
    for (const auto* op : {"RELU", "SIGMOID", "SILU", "GELU", "GELU_ERF", "GELU_QUICK"}) {
        expectRight(op, {"type=f32,ne_a={[128,70,1,1],[5,7,11,3]},v={0,1}"}, kFloat);
    }
    for (const auto* op : {"REGLU", "SWIGLU", "GEGLU", "GEGLU_ERF", "GEGLU_QUICK"}) {
        expectRight(op,
                    {"type=f32,ne_a={[128,70,1,1],[5,7,3,2]},v=1,swapped={0,1}",
                     "type=f32,ne_a=[77,9,2,1],v=1,split"},
                    kFloat);
    }
    expectRight("SWIGLU_OAI", {"type=f32,ne_a=[77,9,2,1],alpha=0.5,limit=7.0"}, kFloat);
}

TEST(CudaKernels, Rows) {
    expectRight("RMS_NORM", {"type=f32,ne={[1025,20,2,1],[20000,2,1,1]},eps=0.1,inplace={0,1}"},
                kFloat);
    expectRight("RMS_NORM_MUL_ADD", {"type=f32,ne={[67,5,4,3],[64,5,4,3]},eps=0.1,broadcast={0,1}"},
                kFloat);
    expectRight("SOFT_MAX",
                {"type=f32,ne={[1023,20,2,1],[1,3,1,1],[20000,2,1,1]},scale=20.0,inplace={0,1}",
                 "type=f32,ne={[15,16,2,1],[512,3,2,1]},mask=1,sinks=1,m_prec={f16,f32},nr23=[3,2],"
                 "scale=0.1,max_bias=8.0"},
                kFloat);
    // The angle is an f32, and up to 512.
    expectRight("ROPE",
                {"type=f32,ne_a=[128,3,2,1],n_dims={32,128},mode={0,2,8,40}",
                 "type=f32,ne_a=[80,3,2,2],n_dims=20,mode=2,fs=1.4245,ef=0.7465,af=1.4245,ff=1,v=1",
                 "type=f32,ne_a=[80,3,2,1],n_dims=22,mode=0,ff=1,n_offs=6,inplace=1",
                 "type=f32,ne_a=[80,3,2,1],n_dims=80,mode=24"},
                1e-9);
}

TEST(CudaKernels, FlashAttention) {
    expectRight(
        "FLASH_ATTN_EXT",
        {"hsk=64,hsv=64,nh=2,nr23=[4,1],kv=1100,nb=1,mask=1",
         "hsk=128,hsv=128,nh=1,kv=300,nb=1,mask=0,sinks=1,type_K=bf16,type_V=bf16",
         "hsk=40,hsv=40,nh=2,nr23=[3,2],kv=113,nb=3,mask=1,sinks=1,max_bias=8.0",
         "hsk=72,hsv=32,nh=1,nr23=[2,1],kv=512,nb=75,mask=1,logit_softcap=10.0",
         "hsk=64,hsv=64,nh=40,nr23=[4,1],kv=300,nb=100,mask=1",
         "hsk=64,hsv=64,nh=3,kv=2000,nb=10,mask=1,type_K=f16,type_V=q4_0,permute=[0,2,1,3]",
         "hsk=96,hsv=64,nh=1,nr23=[2,1],kv=65,nb=1,mask=1,type_K=f32,type_V=f32,v_is_view_of_k=1",
         "hsk=576,hsv=512,nh=1,kv=113,nb=70,mask=1,type_K=q8_0,type_V=q8_0"},
        kHalf);
}

} // namespace
} // namespace opscope::test
