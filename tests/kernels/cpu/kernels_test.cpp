#include "kernels/cases/case.h"
#include "kernels/quant/types.h"
#include "kernels/reference/reference.h"
#include "loaded_plugin.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace opscope::test {
namespace {

/// Far tighter than the catalogue's tolerances: rounding to f32, and activations of 8 bits.
constexpr double kExact = 0;
constexpr double kFloat = 1e-11;
constexpr double kHalf = 1e-8;
constexpr double kByteActivations = 5e-5;

/// Each instruction set, as far as this processor goes, alone and on an uneven number of threads.
const std::vector<std::pair<std::string, CpuDevice>>& devices() {
    static const auto all = [] {
        std::vector<std::pair<std::string, CpuDevice>> opened;
        std::string previous = "none yet";
        for (const char* set : {"baseline", "avx2", "avx512"}) {
            const CpuDevice alone(set, 1);
            if (CpuDevice::facts["features"] != previous) {
                previous = CpuDevice::facts["features"];
                opened.emplace_back(fmt::format("{}, 1 thread", set), alone);
                opened.emplace_back(fmt::format("{}, 3 threads", set), CpuDevice(set, 3));
            }
        }
        return opened;
    }();
    return all;
}

/// Runs on the second of two copies of the weights; with plain weights and with a model's in turn.
void expectRight(const std::string& text, double limit) {
    const Graph graph = lower(parseCase(text));
    const auto reference = Reference::compute(graph, HostJob(graph, 2, false).data(1));
    ASSERT_NE(reference, nullptr) << text;
    bool modelWeights = false;
    for (const auto& [name, cpu] : devices()) {
        const HostJob host(graph, 2, std::exchange(modelWeights, !modelWeights));
        void* prepared = nullptr;
        ASSERT_EQ(cpu.plugin->prepare(cpu.device.handle, &host.job(), &prepared), OPSCOPE_OK)
            << text << ": " << CpuDevice::reason;
        const bool isRepeatable = graph.output().viewOf < 0;
        EXPECT_EQ(cpu.plugin->run(prepared, isRepeatable ? 0 : 1, isRepeatable ? 2 : 1),
                  OPSCOPE_OK);
        cpu.plugin->release(prepared);
        EXPECT_LE(reference->nmse(host.data(1).back()), limit) << text << " on " << name;
        EXPECT_TRUE(host.hasIntactGuards()) << text << " on " << name;
    }
}

void expectRight(std::string_view op, std::initializer_list<std::string_view> variants,
                 double limit) {
    for (const auto variant : variants) {
        expectRight(fmt::format("{}({})", op, variant), limit);
    }
}

std::string refusalOf(const std::string& text) {
    const HostJob host(lower(parseCase(text)), 1, false);
    const CpuDevice& cpu = devices().front().second;
    void* prepared = nullptr;
    EXPECT_EQ(cpu.plugin->prepare(cpu.device.handle, &host.job(), &prepared), OPSCOPE_UNSUPPORTED);
    return CpuDevice::reason;
}

void forFloatsAndBlocks(auto body) {
    for (const TypeInfo& type : allTypes()) {
        if (!type.isInteger) {
            body(type, type.isQuantised() ? kByteActivations : kFloat);
        }
    }
}

TEST(CpuPlugin, DescribesItselfAndObeysTheCap) {
    EXPECT_EQ(CpuDevice("baseline", 1, "").status, OPSCOPE_OK);
    EXPECT_EQ(CpuDevice::facts["features"].find("AVX"), std::string::npos);
    EXPECT_FALSE(CpuDevice::facts["device"].empty());
    EXPECT_EQ(CpuDevice("avx2", 1).device.isCpu, 1);
    EXPECT_EQ(CpuDevice::facts["features"].find("AVX512"), std::string::npos);
}

TEST(CpuPlugin, SaysWhatItCannotDo) {
    EXPECT_EQ(CpuDevice("sse9", 1).status, OPSCOPE_BAD_BUILD);
    EXPECT_EQ(CpuDevice::reason, "OPSCOPE_CPU_ISA must be baseline, avx2 or avx512, not 'sse9'");
    EXPECT_EQ(CpuDevice("", 1, "cuda").status, OPSCOPE_UNSUPPORTED);
    EXPECT_EQ(refusalOf("ELU(type=f32,ne_a=[8,1,1,1])"), "no built-in kernel for ELU");
    EXPECT_EQ(refusalOf("CPY(type_src=f32,type_dst=q4_K,ne_src=[256,1,1,1])"),
              "no kernel writes q4_K");
}

TEST(CpuKernels, MultiplyEveryType) {
    forFloatsAndBlocks([](const TypeInfo& type, double limit) {
        // Rows, columns and length all leave a rest after the largest tile and chunk.
        const int64_t k = 1280 + (type.isQuantised() ? type.blockValues : 13);
        for (const auto* shape : {"m=83,n=1", "m=83,n=7", "m=19,n=13"}) {
            expectRight(fmt::format("MUL_MAT(type_a={},type_b=f32,{},k={})", type.name, shape, k),
                        limit);
        }
        expectRight(fmt::format("MUL_MAT_ID(type_a={},type_b=f32,n_mats=4,n_used=2,m=33,n=3,k=256)",
                                type.name),
                    limit);
    });
}

TEST(CpuKernels, MultiplyEveryLayout) {
    for (const auto* type : {"f16", "q4_1"}) {
        const double limit = type[0] == 'f' ? kFloat : kByteActivations;
        for (const auto* rest : {"type_b=f32,m=16,n=1,k=256,bs=[3,2],nr=[2,2]",
                                 "type_b=f16,m=17,n=9,k=64,bs=[2,3],per=[0,2,1,3]",
                                 "type_b=f32,m=16,n=8,k=32,bs=[2,3],per=[0,3,2,1]",
                                 "type_b=q8_0,m=40,n=3,k=96,k_v=160", "type_b=f32,m=1,n=600,k=32",
                                 "type_b=f32,m=300,n=70,k=64", "type_b=f32,m=64,n=2,k=64,o=3"}) {
            expectRight(fmt::format("MUL_MAT(type_a={},{})", type, rest), limit);
        }
        for (const auto* rest :
             {"n_mats=8,n_used=8,b=1,m=70,n=17", "n_mats=32,n_used=2,m=64,n=1"}) {
            expectRight(fmt::format("MUL_MAT_ID(type_a={},type_b=f32,{},k=64)", type, rest), limit);
        }
    }
    expectRight("MUL_MAT(type_a=f32,type_b=f32,m=65,n=77,k=1)", kFloat);
}

TEST(CpuKernels, DecodeEveryTypeExactly) {
    forFloatsAndBlocks([](const TypeInfo& type, double /*limit*/) {
        expectRight(fmt::format("GET_ROWS(type={},n={},m=5,r=4,be1=2,v=1)", type.name,
                                19 * type.blockValues),
                    kExact);
        expectRight(
            fmt::format("CPY(type_src={},type_dst=f32,ne_src=[256,3,2,2],permute_src=[0,2,1,3])",
                        type.name),
            kExact);
    });
    expectRight("GET_ROWS",
                {"type=i32,n=7,m=5,r=4,be1=3,be2=2", "type=f16,n=4000,m=9,r=20",
                 "type=q5_0,n=4352,m=3,r=2"},
                kExact);
}

TEST(CpuKernels, Copy) {
    expectRight(
        "CPY",
        {"type_src=f32,type_dst=f16,ne_src=[301,70,2,1]",
         "type_src=f32,type_dst=bf16,ne_src=[35,3,2,1],permute_dst=[1,0,2,3],permute_src=[1,0,2,3]",
         "type_src=f32,type_dst=f32,ne_src=[130,192,2,1],_src_transpose=1",
         "type_src=f16,type_dst=f16,ne_src=[1,2,3,4],permute_src=[0,3,1,2],permute_dst=[0,2,1,3]",
         "type_src=f16,type_dst=f32,ne_src=[6,10,4,1],permute_src=[2,0,1,3],ne_dst=[16,15,1,1]",
         "type_src=q4_0,type_dst=f16,ne_src=[32,5,3,1],permute_src=[0,2,1,3]",
         "type_src=f32,type_dst=i32,ne_src=[33,2,1,1]",
         "type_src=i32,type_dst=f32,ne_src=[33,2,1,1]"},
        kExact);
}

TEST(CpuKernels, Arithmetic) {
    for (const auto* op : {"ADD", "SUB", "MUL", "DIV"}) {
        expectRight(op,
                    {"type=f32,ne=[10,5,4,3],nr=[2,1,2,2]", "type=f16,ne=[1,1,37,1],nr=[21,3,1,1]",
                     "type=f32,ne=[5000,1,1,1],nr=[1,9,1,1]", "type=f32,ne=[10,5,4,3],perm1=1",
                     "type=f32,ne=[1,1,1,1],nf=3", "type=f32,ne=[9,5,4,6],src_overlap=1"},
                    kExact);
    }
    expectRight(
        "SCALE",
        {"type=f32,ne=[11,3,2,1],scale=2.5,bias=1", "type=f32,ne=[64,400,1,1],scale=3,inplace=1"},
        kFloat);
}

TEST(CpuKernels, Activations) {
    for (const auto* op : {"RELU", "SIGMOID", "SILU", "GELU", "GELU_ERF", "GELU_QUICK"}) {
        expectRight(op, {"type=f32,ne_a=[128,70,1,1]", "type=f32,ne_a=[5,7,11,3],v=1"}, 1e-13);
        expectRight(op, {"type=f16,ne_a=[77,9,2,1]"}, kHalf);
    }
    for (const auto* op : {"REGLU", "SWIGLU", "GEGLU", "GEGLU_ERF", "GEGLU_QUICK"}) {
        expectRight(op,
                    {"type=f32,ne_a=[128,70,1,1]", "type=f32,ne_a=[5,7,3,2],v=1,swapped=1",
                     "type=f32,ne_a=[77,9,2,1],v=1,split"},
                    1e-13);
    }
    expectRight("SWIGLU_OAI(type=f32,ne_a=[77,9,2,1],alpha=0.5,limit=7.0)", kFloat);
}

TEST(CpuKernels, NormsAndSoftMax) {
    expectRight("RMS_NORM",
                {"type=f32,ne=[1025,20,2,1],eps=0.1", "type=f32,ne=[6,4,4,2],v=1,eps=0",
                 "type=f32,ne=[64,5,4,3],eps=0.001,inplace=1"},
                kFloat);
    expectRight("RMS_NORM_MUL_ADD",
                {"type=f32,ne=[67,5,4,3],eps=0.1", "type=f32,ne=[64,5,4,3],eps=0.1,broadcast=1"},
                kFloat);
    expectRight(
        "SOFT_MAX",
        {"type=f32,ne=[1023,20,2,1]", "type=f32,ne=[1,3,1,1]",
         "type=f32,ne=[77,4,1,1],scale=200.0,inplace=1",
         "type=f32,ne=[15,16,2,1],mask=1,sinks=1,m_prec=f16,nr23=[3,2],scale=0.1,max_bias=8.0"},
        kFloat);
}

TEST(CpuKernels, Rope) {
    // The angle is an f32, and up to 512.
    expectRight("ROPE",
                {"type=f32,ne_a=[128,32,5,1],n_dims=128,mode=0",
                 "type=f32,ne_a=[80,3,2,2],n_dims=20,mode=2,fs=1.4245,ef=0.7465,af=1.4245,ff=1,v=1",
                 "type=f32,ne_a=[80,3,2,1],n_dims=22,mode=0,ff=1,n_offs=6,inplace=1",
                 "type=f32,ne_a=[128,3,2,1],n_dims=128,mode=8",
                 "type=f32,ne_a=[80,3,2,1],n_dims=80,mode=24",
                 "type=f32,ne_a=[128,3,2,1],n_dims=32,mode=40"},
                1e-9);
    expectRight("ROPE(type=f16,ne_a=[64,9,3,1],n_dims=32,mode=2)", kHalf);
}

TEST(CpuKernels, FlashAttention) {
    expectRight(
        "FLASH_ATTN_EXT",
        {"hsk=64,hsv=64,nh=2,nr23=[4,1],kv=1100,nb=1,mask=1",
         "hsk=128,hsv=128,nh=1,kv=300,nb=1,mask=0,sinks=1,type_K=bf16,type_V=bf16",
         "hsk=40,hsv=40,nh=2,nr23=[3,2],kv=113,nb=3,mask=1,sinks=1,max_bias=8.0",
         "hsk=72,hsv=32,nh=1,nr23=[2,1],kv=512,nb=75,mask=1,logit_softcap=10.0",
         "hsk=64,hsv=64,nh=3,kv=2000,nb=10,mask=1,type_K=f16,type_V=q4_0,permute=[0,2,1,3]",
         "hsk=96,hsv=64,nh=1,nr23=[2,1],kv=65,nb=1,mask=1,type_K=f32,type_V=f32,v_is_view_of_k=1"},
        kFloat);
    expectRight("FLASH_ATTN_EXT",
                {"hsk=576,hsv=512,nh=1,kv=113,nb=1,mask=1,type_K=q8_0,type_V=q8_0",
                 "hsk=64,hsv=64,nh=2,nr23=[4,1],kv=200,nb=3,mask=1,type_K=q5_1,type_V=iq4_nl"},
                kByteActivations);
}

} // namespace
} // namespace opscope::test
