#include "collector/binary/listing.h"
#include "collector/binary/loop_metrics.h"
#include "tests/support/paths.h"

#include <elf.h>
#include <gmock/gmock.h>

namespace opscope {
namespace {

using testing::HasSubstr;

std::string nests(const std::string& build) { return test::binaryDir() / "test-bin/nests" / build; }

int depthOf(const FunctionCode& code, int loop) {
    return loop == noLoop ? 0 : 1 + depthOf(code, code.loops[loop].parent);
}

FunctionCode codeOf(const Module& module, const std::string& name) {
    return analyseFunction(module, *std::ranges::find_if(module.functions(), [&](auto& function) {
                               return module.nameOf(function) == name;
                           }));
}

class Nesting : public testing::TestWithParam<std::tuple<std::string, std::string>> {
protected:
    void SetUp() override {
        if (m_module.functions().empty()) {
            GTEST_SKIP() << "that compiler is not installed";
        }
    }

    std::string m_build = std::get<0>(GetParam()) + "_" + std::get<1>(GetParam());
    Module m_module{nests(m_build)};
};

TEST_P(Nesting, IsThatOfTheSource) {
    constexpr int64_t firstMark = 0x5A5A00;
    int checked = 0;
    for (const Function& function : m_module.functions()) {
        const std::string name = m_module.nameOf(function);
        if (function.symbol == nullptr || name.size() < 3 || name[name.size() - 2] != '_') {
            continue;
        }
        SCOPED_TRACE(name);
        const FunctionCode code = analyseFunction(m_module, function);
        int deepest = 0;
        // Peeling puts copies of a mark outside its loop, but none deeper.
        std::map<int, int> deepestOfMark;
        for (const BasicBlock& block : code.blocks) {
            deepest = std::max(deepest, depthOf(code, block.loop));
            for (const Instruction& each : code.instructionsOf(block)) {
                if (each.result && each.result->constant / 16 == firstMark / 16) {
                    int& depth = deepestOfMark[each.result->constant % 16];
                    depth = std::max(depth, depthOf(code, block.loop));
                }
            }
        }
        EXPECT_EQ(deepest, name.back() - '0');
        for (const auto& [mark, depth] : deepestOfMark) {
            EXPECT_EQ(depth, mark);
        }
        ++checked;
    }
    EXPECT_GE(checked, 14);
    EXPECT_FALSE(codeOf(m_module, "dispatch_3").hasUnknownJumps);
}

TEST_P(Nesting, IsTheSameWhenStripped) {
    const Module stripped(nests(m_build + ".stripped"));
    const auto loopsOf = [](const Module& module) {
        std::vector<std::pair<uint64_t, std::string>> loops;
        for (const Function& function : module.functions()) {
            const FunctionCode code = analyseFunction(module, function);
            for (const CodeLoop& loop : code.loops) {
                loops.emplace_back(code.instructions[code.blocks[loop.header].first].address,
                                   loop.level());
            }
        }
        return loops;
    };
    EXPECT_EQ(loopsOf(stripped), loopsOf(m_module));
    EXPECT_GE(loopsOf(stripped).size(), 25);
}

TEST_P(Nesting, HasItsSourceLines) {
    const FunctionCode code = codeOf(m_module, "scale_1");
    Loop loop;
    describeSource(m_module, code, code.ownInstructions(0),
                   std::vector(code.instructions.size(), 1), loop);
    EXPECT_THAT(loop.source, testing::MatchesRegex("nests.c:1[23](-1[34])?"));
    EXPECT_THAT(loop.sourceLines,
                testing::Contains(testing::Field(&CodeLine::text, HasSubstr("y[i] = 2 * x[i];"))));
    EXPECT_EQ(loop.instructions.size(), code.ownInstructions(0).size());
}

INSTANTIATE_TEST_SUITE_P(Compilers, Nesting,
                         testing::Combine(testing::Values("GCC", "CLANG"),
                                          testing::Values("O2", "O3", "avx2", "unrolled", "fixed")),
                         [](const auto& each) {
                             return std::get<0>(each.param) + "_" + std::get<1>(each.param);
                         });

/// Of the function's first loop.
Loop metricsOf(const std::string& build, const std::string& function) {
    const Module module(nests(build));
    const FunctionCode code = codeOf(module, function);
    const DataFlow flow = traceLoop(code, 0, code.ownInstructions(0));
    Loop loop;
    describeBody(module, code, flow, loop);
    modelBody(module, code, flow, loop);
    return loop;
}

TEST(LoopMetrics, LevelsFollowTheNest) {
    const FunctionCode code = codeOf(Module(nests("GCC_scalar")), "matmul_3");
    ASSERT_EQ(code.loops.size(), 3);
    EXPECT_STREQ(code.loops[0].level(), "Outermost");
    EXPECT_STREQ(code.loops[1].level(), "InBetween");
    EXPECT_STREQ(code.loops[2].level(), "Innermost");
    EXPECT_STREQ(codeOf(Module(nests("GCC_scalar")), "scale_1").loops.at(0).level(), "Single");
}

TEST(LoopMetrics, StreamsAreToldApartByStride) {
    const Loop loop = metricsOf("GCC_scalar", "strides_1");
    EXPECT_EQ(loop.stride1, 2);
    EXPECT_EQ(loop.strideN, 1);
    EXPECT_EQ(loop.strideIndirect, 1);
    EXPECT_EQ(loop.strideUnknown, 0);
    EXPECT_EQ(loop.arrayAccessEfficiency, (100 + 100 + 75 + 0) / 4.0);
    EXPECT_EQ(metricsOf("GCC_scalar", "column_1").strideN, 1);
}

TEST(LoopMetrics, TheModelPromisesMostToScalarCode) {
    const Loop scalar = metricsOf("GCC_scalar", "scale_1");
    const Loop narrow = metricsOf("GCC_O3", "scale_1");
    EXPECT_EQ(scalar.vectorizationRatio, 0);
    EXPECT_EQ(scalar.vectorLengthUse, 100.0 * 32 / *scalar.machineVectorBits);
    EXPECT_EQ(narrow.vectorizationRatio, 100);
    EXPECT_EQ(narrow.vectorBits, 128);
    EXPECT_EQ(metricsOf("GCC_avx2", "scale_1").vectorBits, 256);
    EXPECT_GT(scalar.speedupIfFullyVectorized, 3);
    EXPECT_GT(scalar.speedupIfFullyVectorized, narrow.speedupIfFullyVectorized);
    // Its loads and stores stay, and they are most of it.
    EXPECT_LT(scalar.speedupIfFpVectorized, 2);
    EXPECT_EQ(metricsOf("GCC_scalar", "skipping_1").speedupIfFullyVectorized, std::nullopt);
}

TEST(LoopMetrics, OnlyALoopThatGetsNowhereSpins) {
    const Module module(nests("GCC_scalar"));
    EXPECT_TRUE(isSpinLoop(codeOf(module, "spinning_1"), 0));
    for (const char* name : {"scale_1", "siblings_1", "skipping_1"}) {
        EXPECT_FALSE(isSpinLoop(codeOf(module, name), 0)) << name;
    }
}

TEST(Decoder, CountsEachInstructionsWork) {
    struct Example {
        std::vector<uint8_t> bytes;
        const char* text;
        int flop;
        int multiplyAdds;
        int bits;
    };
    const InstructionSet& x86 = *instructionSetFor(EM_X86_64);
    for (const Example& example : std::vector<Example>{
             {{0xF3, 0x0F, 0x58, 0xC1}, "addss xmm0, xmm1", 1, 0, 32},
             {{0x66, 0x0F, 0x59, 0xC1}, "mulpd xmm0, xmm1", 2, 0, 128},
             {{0xC4, 0xE2, 0x75, 0xB8, 0xC2}, "vfmadd231ps ymm0, ymm1, ymm2", 16, 0, 256},
             {{0xC4, 0xE2, 0xF1, 0xB9, 0xC2}, "vfmadd231sd xmm0, xmm1, xmm2", 2, 0, 64},
             {{0x62, 0xF2, 0x75, 0x48, 0xB8, 0xC2}, "vfmadd231ps zmm0, zmm1, zmm2", 32, 0, 512},
             {{0xC4, 0xE2, 0x75, 0x04, 0xC2}, "vpmaddubsw ymm0, ymm1, ymm2", 0, 32, 256},
             {{0x62, 0xF2, 0x75, 0x48, 0x50, 0xC2}, "vpdpbusd zmm0, zmm1, zmm2", 0, 64, 512},
             {{0xC4, 0xE2, 0x6B, 0x5E, 0xC1}, "tdpbssd tmm0, tmm1, tmm2", 0, 16384, 512},
             {{0xC5, 0xFC, 0x5B, 0xC1}, "vcvtdq2ps ymm0, ymm1", 0, 0, 256},
             {{0xF3, 0x0F, 0x2A, 0xC0}, "cvtsi2ss xmm0, eax", 0, 0, 32},
             {{0xC4, 0xE2, 0x7D, 0x13, 0xC1}, "vcvtph2ps ymm0, xmm1", 0, 0, 256},
             {{0x0F, 0x57, 0xC0}, "xorps xmm0, xmm0", 0, 0, 0}}) {
        SCOPED_TRACE(example.text);
        const Instruction instruction = x86.decode(example.bytes, 0);
        EXPECT_EQ(x86.text(example.bytes, 0), example.text);
        EXPECT_EQ(instruction.flop, example.flop);
        EXPECT_EQ(instruction.multiplyAdds, example.multiplyAdds);
        EXPECT_EQ(instruction.bits, example.bits);
    }
    const std::vector<uint8_t> scalarAdd{0xF3, 0x0F, 0x58, 0xC1};
    const Instruction wide = x86.decode(x86.widened(scalarAdd), 0);
    EXPECT_EQ(wide.flop, x86.vectorBits() > 128 ? x86.vectorBits() / 32 : 1);
}

TEST(Module, ThatIsMissingOrCutShortHasNoFunctions) {
    const test::TempDir folder;
    const std::string image = test::readFile(nests("GCC_O2"));
    for (const auto& file : {folder / "missing", folder.write("text", "no code"),
                             folder.write("short.so", image.substr(0, 2000))}) {
        EXPECT_TRUE(Module(file).functions().empty()) << file;
    }
}

} // namespace
} // namespace opscope
