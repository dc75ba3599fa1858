#include "db/analysis/case_text.h"
#include "db/analysis/filter.h"
#include "kernels/cases/error.h"

#include <gtest/gtest.h>

namespace opscope {
namespace {

TEST(Filter, EveryTermMustHold) {
    const Result result{{"MUL_MAT(type_a=q4_K,type_b=f32,m=4096,n=8,k=256,bs=[2,1])", "cpu", 4}};
    for (const char* text : {"",
                             "  ",
                             "q4_k",
                             "op:mul_mat",
                             "op:ADD,MUL_MAT",
                             "op:",
                             "type:q4_K",
                             "type_b=f32",
                             "n=8",
                             "n>7.5",
                             "n>=8",
                             "n<=8",
                             "threads<8",
                             "backend:CPU",
                             "bs=[2,1]",
                             "slower",
                             "OK",
                             "-same",
                             "-op:ADD",
                             "m=4096,n=8",
                             "MUL_MAT(type_a=q4_K",
                             "op:MUL_MAT n>1\tslower"}) {
        EXPECT_TRUE(Filter(text).matches(result, Verdict::Slower)) << text;
    }
    for (const char* text : {"q5", "op:MUL", "type_a=f32", "n>8", "n<8", "k=25", "type_a>0", "ne>0",
                             "threads=2", "bs=2", "faster", "wrong", "-slower", "q4_K n>8"}) {
        EXPECT_FALSE(Filter(text).matches(result, Verdict::Slower)) << text;
    }
}

TEST(Filter, UnknownValuesPassNoComparison) {
    const Result result{{"tg128"}};
    EXPECT_FALSE(Filter("threads<4").matches(result));
    EXPECT_FALSE(Filter("slower").matches(result));
    EXPECT_TRUE(Filter("op:tg128").matches(result));
}

TEST(Filter, AComparisonNeedsANumber) {
    for (const char* text : {"n>", "n<=x", "n>8k", "n>nan"}) {
        EXPECT_THROW(Filter{text}, InputError) << text;
    }
}

TEST(Filter, LoopsAreMatchedByTheirWordsAlone) {
    const Loop loop{.function = "tiny::gemm<4, 6>", .source = "sgemm.cpp:12", .level = "Innermost"};
    EXPECT_TRUE(Filter("tiny::gemm innermost n>8 slower").matches(loop));
    EXPECT_FALSE(Filter("quantize").matches(loop));
    EXPECT_FALSE(Filter("-sgemm.cpp").matches(loop));
}

TEST(NaturalKey, OrdersNumbersByValue) {
    EXPECT_LT(naturalKey("n=8,k=99"), naturalKey("n=32,k=1"));
    EXPECT_LT(naturalKey("9"), naturalKey("10"));
    EXPECT_LT(naturalKey("q4_0"), naturalKey("q4_K"));
}

} // namespace
} // namespace opscope
