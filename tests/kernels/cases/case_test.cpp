#include "kernels/cases/case.h"
#include "kernels/cases/error.h"
#include "kernels/cases/exported.h"
#include "kernels/cases/selection.h"

#include <gtest/gtest.h>

namespace opscope {
namespace {

std::string canonical(std::string_view text) { return parseCase(text).text(); }

template <class Action>
std::string errorOf(Action action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "no error";
}

#define EXPECT_ERROR(statement, part)                                                              \
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, errorOf([&] { statement; }))

TEST(Case, EveryHistoricalSpellingIsOneCase) {
    const std::string plain = "MUL_MAT(type_a=q4_K,type_b=f32,m=4096,n=1,k=14336";
    for (const auto* later : {"", ",bs=[1,1],nr=[1,1]", ",bs=[1,1],nr=[1,1],per=[0,1,2,3],v=0",
                              ",bs=[1,1],nr=[1,1],per=[0,1,2,3],k_v=0,o=1,src_overlap=0"}) {
        EXPECT_EQ(canonical(plain + later + ")"), plain + ")");
    }
    const std::pair<const char*, const char*> equal[] = {
        {"MUL_MAT(m=8,k=64,v=1)", "MUL_MAT(m=8,k=64,k_v=128)"},
        {"GET_ROWS(n=8,b=7)", "GET_ROWS(n=8,be1=7,be2=1)"},
        {"CPY(ne=[8,2,1,1],permute=[0,2,1,3])", "CPY(ne_src=[8,2,1,1],permute_src=[0,2,1,3])"},
        {"FLASH_ATTN_EXT(hs=64,nr=4,type_KV=q8_0)",
         "FLASH_ATTN_EXT(hsk=64,hsv=64,nr23=[4,1],type_K=q8_0,type_V=q8_0)"},
        {"ROPE(ne=[16,2,2,1])", "ROPE(ne_a=[16,2,2,1])"},
        {"SET_ROWS(type=f16)", "SET_ROWS(type_src=f32,type_dst=f16,type_idx=i64)"},
        {"UPSCALE(ne_tgt=[4,4,4,4],mode=257)",
         "UPSCALE(ne_tgt=[4,4,4,4],mode=bilinear|align_corners)"},
        {"TOPK_MOE(delayed_softmax=1)", "TOPK_MOE(gating_func=2)"},
        {"FLOOR(ne=[4,4,1,1])", "FLOOR(ne_a=[4,4,1,1],v=0)"},
    };
    for (const auto& [older, newer] : equal) {
        EXPECT_EQ(canonical(older), canonical(newer));
        EXPECT_NO_THROW(lower(parseCase(older))) << older;
    }
}

TEST(Case, ReadsWhatPeopleType) {
    EXPECT_EQ(canonical(" rms_norm( eps = 1e-5, ne=[4096, 2], type=F32, v=false ) "),
              "RMS_NORM(type=f32,ne=[4096,2,1,1],eps=0.000010)");
    EXPECT_EQ(canonical("ADD"), "ADD(type=f32,ne=[10,10,1,1])");
}

TEST(Case, KeepsValuesThatSixDecimalsWouldLose) {
    EXPECT_NE(canonical("RMS_NORM(eps=1e-9)"), canonical("RMS_NORM(eps=0)"));
    EXPECT_EQ(lower(parseCase(canonical("RMS_NORM(eps=1e-9)"))).output().params[0].values[0], 1e-9);
}

TEST(Case, UnknownOpsKeysAndTypesAreKeptButDoNotLower) {
    EXPECT_EQ(canonical("NEW_OP(b=1,a=[2,3])"), "NEW_OP(b=1,a=[2,3])");
    EXPECT_EQ(canonical("ADD(z=1,y=2)"), canonical("ADD(y=2,z=1)"));
    EXPECT_NE(canonical("ADD(z=1)"), canonical("ADD()"));
    EXPECT_ERROR(lower(parseCase("NEW_OP(a=1)")), "unknown op NEW_OP; `opscope list ops`");
    EXPECT_ERROR(lower(parseCase("ADD(z=1)")), "unknown key z; ADD takes type, ne");
    EXPECT_ERROR(lower(parseCase("ADD(type=q9_9)")), "unknown type 'q9_9'");
    EXPECT_FALSE(workOf(parseCase("ADD(z=1)")));
    EXPECT_FALSE(workOf(parseCase("ADD(type=q9_9)")));
}

TEST(Case, FormsOfOneOpStayApart) {
    EXPECT_EQ(canonical("SWIGLU(ne_a=[8],v=0,split)"), "SWIGLU(type=f32,ne_a=[8,1,1,1],split)");
    EXPECT_EQ(canonical("SWIGLU(ne_a=[8],v=0,swapped=0)"), "SWIGLU(type=f32,ne_a=[8,1,1,1])");
    EXPECT_EQ(lower(parseCase("SWIGLU(ne_a=[8],split)")).output().ne[0], 8);
    EXPECT_EQ(lower(parseCase("SWIGLU(ne_a=[8])")).output().ne[0], 4);
}

TEST(Case, RefusesBadSyntax) {
    for (const auto* text :
         {"", "(m=1)", "ADD(ne=[1,2", "ADD(ne=[1,2)", "ADD(=1)", "ADD(a=1,,b=2)", "ADD(a=1,a=2)",
          "ADD(a=1) x", "A B(a=1)", "ADD(a=\x1b)", "ADD(a=1 b=2)"}) {
        EXPECT_ERROR(parseCase(text), "malformed case");
    }
    EXPECT_LT(errorOf([] { parseCase(std::string(1 << 20, 'A')); }).size(), 400U);
}

TEST(Case, RefusesValuesThatMakeNoGraph) {
    const std::pair<const char*, const char*> refusals[] = {
        {"MUL_MAT(m=0)", "m must be a whole number from 1"},
        {"MUL_MAT(m=abc)", "not 'abc'"},
        {"MUL_MAT(m=99999999999999999999)", "m must be a whole number"},
        {"MUL_MAT(type_a=q4_K,k=100)", "multiple of 256"},
        {"MUL_MAT(m=2147483647,k=2147483647,bs=[2147483647,2147483647])", "1 TiB"},
        {"MUL_MAT(per=[0,0,1,2])", "axes 0, 1, 2 and 3"},
        {"MUL_MAT_ID(n_mats=2,n_used=3)", "n_used must be"},
        {"ADD(ne=[1,2,3,4,5])", "list of 4"},
        {"RMS_NORM(ne=[8],v=1)", "empty tensor"},
        {"RMS_NORM(eps=nan)", "eps must be a number"},
        {"CPY(ne_src=[8,8],dst_alloc=[8,4,1,1])", "past the end"},
    };
    for (const auto& refusal : refusals) {
        EXPECT_ERROR(lower(parseCase(refusal.first)), refusal.second);
    }
}

TEST(Suite, ReadsAFileAsPeopleSaveIt) {
    const auto saved =
        parseSuite("\xEF\xBB\xBF# mine\r\n\r\n\t ADD(ne=[8])  # why\r\nMUL(ne=[8])", "s");
    EXPECT_EQ(saved, parseSuite("ADD(ne=[8])\nMUL(ne=[8])\n", "s"));
    EXPECT_EQ(saved.size(), 2U);
    EXPECT_ERROR(parseSuite("ADD()\n\nADD(", "my.suite"), "my.suite:3: malformed case");
}

TEST(Suite, ExpandsChoicesInOrder) {
    EXPECT_EQ(expandCase("{ADD,MUL}(ne={[1,2], [3]})"),
              parseSuite("ADD(ne=[1,2])\nADD(ne=[3])\nMUL(ne=[1,2])\nMUL(ne=[3])", ""));
    EXPECT_EQ(expandCase("MUL_MAT(type_a=*,k=256)").size(), 28U);
    EXPECT_ERROR(expandCase("ADD(nf={1,2)"), "write a choice like");
    EXPECT_ERROR(expandCase("X(a=*,b=*,c=*,d=*,e=*,f=*,g=*,h=*,i=*,j=*,k=*,l=*,m=*,n=*)"),
                 "more than");
}

TEST(Suite, FiltersByOpWholeCaseAndPattern) {
    const auto cases = parseSuite("MUL_MAT(n={1,8,1})\nADD()\nNEW_OP(n=1)", "");
    const auto count = [&](const std::vector<std::string>& ops, const std::string& regex) {
        return filterCases(cases, ops, regex).size();
    };
    EXPECT_EQ(count({}, ""), 4U);
    EXPECT_EQ(count({"add", "NEW_OP"}, ""), 2U);
    EXPECT_EQ(count({"MUL_MAT(n=8,bs=[1,1])"}, ""), 1U);
    EXPECT_EQ(count({"MUL_MAT"}, "n=1,"), 1U);
    EXPECT_EQ(count({}, R"(k=32,bs=\[1,1\])"), 2U);
    EXPECT_ERROR(count({"MATMUL"}, ""), "unknown op MATMUL");
    EXPECT_ERROR(count({}, "n=("), "bad regular expression");
}

constexpr std::string_view kExport = "0 0 8 2 1 1 2 0 0 2 12 256 8 1 1 144 144 1152 1152 0 256 2 1 "
                                     "1 4 1024 2048 2048 Qcur-0 (view)\r\n"
                                     "2 0 8 2 1 1 1 1 1 0 8 2 1 1 8 4 64 64 -\r\n";
const OpNumbering kWriter{{{0, "MUL_MAT"}, {1, "ADD"}, {2, "UNARY"}}, {{1, "SILU"}}, {}};
const OpNumbering kLater{{{0, "MUL_MAT"}, {2, "ADD"}, {3, "UNARY"}}, {{1, "SILU"}}, {}};

TEST(ExportedOps, AreSpelledAsThePeerPrintsThem) {
    ASSERT_TRUE(isExportedOps(kExport));
    EXPECT_FALSE(isExportedOps("ADD(ne=[1,2,3,4])"));
    const auto cases = readExportedOps(kExport, "tests.txt", kWriter);
    ASSERT_EQ(cases.size(), 2U);
    EXPECT_EQ(cases[0].text(), "MUL_MAT(name=Qcur-0,type=f32,ne=[8,2,1,1],op_params=[],"
                               "sources=q4_K[256,8,1,1],f32[256,2,1,1])");
    EXPECT_EQ(cases[1].text(),
              "SILU(type=f32,ne=[8,2,1,1],op_params=[0:1],sources=f32[8,2,1,1]nb[8,4,64,64])");
    EXPECT_EQ(parseCase(cases[0].text()), cases[0]);
    EXPECT_EQ(lower(cases[0]).flop, 2 * 8 * 2 * 256);
    const auto graph = lower(cases[1]);
    EXPECT_EQ(graph.tensors[graph.output().sources[0]].nb, (Strides{8, 4, 64, 64}));
}

TEST(ExportedOps, AreReadWithTheNumbersOfTheirWriter) {
    const auto read = [](const std::vector<OpNumbering>& builds) {
        return readExportedOpsOfAny(kExport, "tests.txt", builds);
    };
    EXPECT_EQ(read({kLater, kWriter, kWriter}), readExportedOps(kExport, "", kWriter));
    EXPECT_ERROR(read({kLater}), "another ggml version's");
    EXPECT_ERROR(read({}), "--suite-build");
    EXPECT_ERROR(read({kWriter, {kWriter.ops, {{1, "GELU"}}, {}}}), "read them differently");
}

TEST(ExportedOps, DamageIsRefused) {
    EXPECT_ERROR(readExportedOps(kExport.substr(0, 40), "tests.txt", kWriter),
                 "tests.txt:1: the row is cut short");
    EXPECT_ERROR(
        lower(parseCase("ADD(type=f32,ne=[8],op_params=[],sources=f32[4,1,1,1],f32[4,1,1,1])")),
        "do not suit");
    EXPECT_ERROR(lower(parseCase("SILU(ne=[8],op_params=[99:1],sources=f32[8,1,1,1])")),
                 "op_params");
}

} // namespace
} // namespace opscope
