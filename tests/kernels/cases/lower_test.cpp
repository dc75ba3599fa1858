#include "kernels/cases/catalogue.h"
#include "kernels/cases/error.h"
#include "kernels/cases/selection.h"
#include "tests/support/paths.h"

#include <algorithm>
#include <fstream>
#include <gtest/gtest.h>
#include <set>

namespace opscope {
namespace {

Graph graphOf(std::string_view text) { return lower(parseCase(text)); }

/// What the collector, the reference and every plugin rely on.
void expectSound(const Graph& graph, const std::string& text) {
    for (size_t index = 0; index < graph.tensors.size(); ++index) {
        const Tensor& tensor = graph.tensors[index];
        for (const int32_t source : tensor.sources) {
            ASSERT_LT(source, static_cast<int32_t>(index)) << text;
        }
        if (tensor.viewOf >= 0) {
            const Tensor& owner = graph.tensors[tensor.viewOf];
            ASSERT_EQ(owner.viewOf, -1) << text;
            ASSERT_LE(tensor.viewOffset + tensor.bytes, owner.bytes) << text;
            ASSERT_TRUE(tensor.isView() || !owner.isWeight) << text;
        }
        ASSERT_TRUE(!tensor.isView() || tensor.viewOf >= 0) << text;
    }
    ASSERT_FALSE(graph.output().isInput()) << text;
    ASSERT_GE(graph.bytes, 0) << text;
}

TEST(Lower, MatrixProductWithBroadcast) {
    const auto graph = graphOf("MUL_MAT(type_a=q4_0,m=16,n=4,k=64,bs=[3,2],nr=[2,1])");
    ASSERT_EQ(graph.tensors.size(), 3U);
    EXPECT_TRUE(graph.tensors[0].isWeight);
    EXPECT_EQ(graph.tensors[0].nb, (Strides{18, 36, 576, 1728}));
    EXPECT_EQ(graph.output().ne, (Shape{16, 4, 6, 2}));
    EXPECT_EQ(graph.flop, 2 * 16 * 4 * 64 * 12);
    EXPECT_EQ(graph.bytes, 3456 + 4 * (64 + 16) * 4 * 12);
    EXPECT_EQ(graph.maxNmse, 5e-4);
}

TEST(Lower, ViewsResolveToTheirOwner) {
    const auto graph = graphOf("ROPE(ne_a=[8,2,3],n_dims=8,v=2,inplace=1)");
    EXPECT_EQ(graph.output().viewOf, 0);
    EXPECT_EQ(graph.output().viewOffset, 32U);
    EXPECT_EQ(graph.output().nb, (Strides{4, 64, 128, 384}));
}

TEST(Lower, CountsOnlyTheBytesThatMustMove) {
    EXPECT_EQ(graphOf("GET_ROWS(type=f16,n=64,m=1000,r=2)").bytes, 2 * (128 + 4 + 256));
    EXPECT_EQ(graphOf("ADD(ne=[8],nr=[1,4])").bytes, 128 + 32 + 128);
    EXPECT_EQ(graphOf("CPY(type_dst=f16,ne_src=[8])").bytes, 32 + 16);
    EXPECT_EQ(graphOf("SET_ROWS(type_dst=f16,ne=[8,64],r=2)").bytes, 64 + 16 + 32);
    EXPECT_EQ(graphOf("MUL_MAT_ID(n_mats=8,n_used=2,m=4,n=1,k=4)").bytes, 2 * 64 + 8 + 32 + 32);
    EXPECT_FALSE(graphOf("ADD()").flop);
}

TEST(Lower, CountsFlopAsThePeerDoes) {
    EXPECT_EQ(graphOf("MUL_MAT_ID(n_used=2,m=4,n=3,k=8)").flop, 2 * 4 * 3 * 8 * 2);
    EXPECT_EQ(graphOf("FLASH_ATTN_EXT(hsk=64,hsv=32,nh=2,nr23=[4,3],kv=10,nb=5)").flop,
              2 * 2 * 4 * 3 * 5 * 10 * 96);
    EXPECT_EQ(graphOf("CONV_2D(ne_input=[8,6,3,2],ne_kernel=[3,3,3,5])").flop, 5 * 2 * 6 * 4 * 53);
    EXPECT_EQ(graphOf("SOLVE_TRI(ne_lhs=[4,4,2],ne_rhs=[3,4,2])").flop, 4 * 5 * 3 * 2);
}

TEST(Lower, ShippedSuitesAreSoundAndCoverEveryOp) {
    for (const auto& suite : shippedSuites()) {
        EXPECT_FALSE(suite.description.empty());
        for (const auto& opCase : suite.cases) {
            expectSound(lower(opCase), opCase.text());
            EXPECT_EQ(parseCase(withDefaults(opCase).text()), opCase);
        }
    }
    const auto coverage = findShippedSuite("coverage")->cases;
    for (const auto& form : allOpForms()) {
        EXPECT_TRUE(std::ranges::any_of(coverage, [&](const Case& each) {
            return formOf(each) == &form;
        })) << form.name;
    }
}

TEST(Lower, ExtremeValuesAreRefusedOrSound) {
    for (const auto& form : allOpForms()) {
        for (const auto& key : form.keys) {
            for (const auto* value :
                 {"0", "1", "-1", "3", "2147483647", "-2147483648", "1e300", "q4_0", "[1,1]",
                  "[2147483647,2147483647,2147483647,2147483647]"}) {
                const auto text = form.name + "(" + key.name + "=" + value + ")";
                try {
                    expectSound(graphOf(text), text);
                } catch (const InputError& error) {
                    EXPECT_EQ(std::string_view(error.what()).find('\n'), std::string_view::npos);
                }
            }
        }
    }
}

#ifdef OPSCOPE_SAMPLES

/// The op and parameters in each row of a table that has `separator` between its fields.
std::vector<std::string> casesIn(const std::string& sample, std::string_view separator,
                                 size_t opField) {
    std::ifstream file(OPSCOPE_SAMPLES "/" + sample);
    std::vector<std::string> cases;
    for (std::string line; std::getline(file, line);) {
        std::vector<std::string> fields;
        for (size_t start = 0, end = 0; end != std::string::npos; start = end + separator.size()) {
            end = line.find(separator, start);
            fields.push_back(line.substr(start, end - start));
        }
        if (fields.size() > opField + 2 && fields[opField + 2] == "support") {
            cases.push_back(fields[opField] + "(" + fields[opField + 1] + ")");
        }
    }
    return cases;
}

TEST(Lower, EveryCaseOfARealSupportTableFrom2025) {
    const auto cases = casesIn("pasted/support-cuda-rtx3090-web-table.txt", " | ", 4);
    ASSERT_FALSE(cases.empty());
    std::set<std::string> ops;
    for (const auto& text : cases) {
        expectSound(graphOf(text), text);
        ops.insert(parseCase(text).op);
    }
    EXPECT_EQ(ops.size(), 54U);
}

TEST(Lower, EveryCaseOfARealSupportFileFrom2026KeepsItsSpelling) {
    const auto cases = casesIn("tbo-csv/support-cpu-2026-08.csv", "\",\"", 1);
    ASSERT_FALSE(cases.empty());
    for (const auto& text : cases) {
        const auto opCase = parseCase(text);
        expectSound(lower(opCase), text);
        // These five take `ne` or `ne_a`, with one meaning.
        if (opCase.find("ne_a") == nullptr || text.find(",ne=") == std::string::npos) {
            ASSERT_EQ(withDefaults(opCase).text(), text);
        }
    }
}

#endif

} // namespace
} // namespace opscope
