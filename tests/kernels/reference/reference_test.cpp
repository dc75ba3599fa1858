#include "kernels/cases/case.h"
#include "kernels/quant/half.h"
#include "kernels/quant/types.h"
#include "kernels/reference/inputs.h"
#include "kernels/reference/reference.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace opscope {
namespace {

using Values = std::vector<float>;
using Bytes = std::vector<std::byte>;

Graph graphOf(std::string_view text) { return lower(parseCase(text)); }

const std::byte* bytesOf(const Values& values) { return std::as_bytes(std::span(values)).data(); }

Bytes filled(const Graph& graph, size_t index, size_t bytes) {
    Bytes memory(bytes);
    fillInput(graph, index, memory);
    return memory;
}

Values valuesOf(const Graph& graph, size_t index) {
    const Tensor& tensor = graph.tensors[index];
    const TypeInfo& type = *findType(tensor.type);
    Values values(tensor.elements());
    type.decode(filled(graph, index, tensor.bytes).data(), tensor.elements() / type.blockValues,
                values.data());
    return values;
}

/// The reference for given inputs, in the graph's order, each stored as f32 or i32.
std::unique_ptr<Reference> referenceFor(const Graph& graph, std::vector<Values> inputs) {
    std::vector<const std::byte*> data(graph.tensors.size());
    auto input = inputs.begin();
    for (size_t index = 0; index < data.size(); ++index) {
        if (!graph.tensors[index].isInput()) {
            continue;
        }
        EXPECT_EQ(input->size() * sizeof(float), graph.tensors[index].bytes);
        for (float& value :
             graph.tensors[index].type == "i32" ? std::span(*input) : std::span<float>{}) {
            value = std::bit_cast<float>(static_cast<int32_t>(value));
        }
        data[index] = bytesOf(*input++);
    }
    return Reference::compute(graph, data);
}

void expectResult(std::string_view text, const std::vector<Values>& inputs, Values expected) {
    const auto reference = referenceFor(graphOf(text), inputs);
    ASSERT_NE(reference, nullptr) << text;
    EXPECT_LT(reference->nmse(bytesOf(expected)), 1e-12) << text;
    expected.back() += 0.01F;
    EXPECT_GT(reference->nmse(bytesOf(expected)), 1e-10) << text;
}

TEST(Inputs, ShorterOnesArePrefixesOfLongerOnes) {
    for (const std::string type : {"f32", "f16", "bf16", "q4_K", "iq1_m", "mxfp4"}) {
        const Graph small = graphOf("MUL_MAT(type_a=" + type + ",type_b=f32,m=3,n=1,k=256)");
        const Graph large = graphOf("MUL_MAT(type_a=" + type + ",type_b=f32,m=64,n=2,k=512)");
        EXPECT_EQ(inputStreamName(small, 0), inputStreamName(large, 0));
        const Bytes prefix = filled(small, 0, small.tensors[0].bytes);
        const Bytes whole = filled(large, 0, 3 << 20);
        EXPECT_EQ(std::memcmp(prefix.data(), whole.data(), prefix.size()), 0) << type;
        EXPECT_NE(std::memcmp(prefix.data(), whole.data() + large.tensors[0].bytes, 64), 0) << type;
    }
}

TEST(Inputs, OfOneGraphDiffer) {
    const Graph graph = graphOf("ADD(type=f32,ne=[64,1,1,1])");
    EXPECT_NE(inputStreamName(graph, 0), inputStreamName(graph, 1));
    EXPECT_NE(valuesOf(graph, 0), valuesOf(graph, 1));
}

TEST(Inputs, FillTheirRange) {
    const auto [low, high] =
        std::ranges::minmax(valuesOf(graphOf("MUL(type=f32,ne=[9000,1,1,1])"), 0));
    EXPECT_TRUE(low >= 0.9F && low < 0.901F && high < 1.1F && high > 1.099F) << low << ' ' << high;
    const auto [first, last] =
        std::ranges::minmax(valuesOf(graphOf("GET_ROWS(type=f32,n=1,m=7,r=500)"), 1));
    EXPECT_TRUE(first == 0 && last == 6) << first << ' ' << last;
}

TEST(Inputs, NoTokenPicksAnExpertTwice) {
    Values ids =
        valuesOf(graphOf("MUL_MAT_ID(type_a=f32,type_b=f32,n_mats=4,n_used=4,m=1,n=50,k=1)"), 1);
    EXPECT_FALSE(std::equal(ids.begin() + 4, ids.end(), ids.begin()));
    for (auto row = ids.begin(); row != ids.end(); row += 4) {
        std::sort(row, row + 4);
        EXPECT_EQ(Values(row, row + 4), Values({0, 1, 2, 3}));
    }
}

TEST(Reference, GivesKnownAnswers) {
    const float ln3 = std::log(3.0F);
    expectResult("MUL_MAT(type_a=f32,type_b=f32,m=2,n=1,k=2,nr=[2,1])",
                 {{1, 2, 3, 4}, {1, 1, 0, 2}}, {3, 7, 4, 8});
    expectResult("MUL_MAT_ID(type_a=f32,type_b=f32,n_mats=2,n_used=2,m=1,n=1,k=1)",
                 {{2, 3}, {1, 0}, {5, 7}}, {15, 14});
    expectResult("MUL_MAT(type_a=f32,type_b=f32,m=1,n=1,k=2,o=2)", {{1, 2}, {3, 4}}, {22});
    expectResult("GET_ROWS(type=f32,n=2,m=2,r=2)", {{1, 2, 3, 4}, {1, 0}}, {3, 4, 1, 2});
    expectResult("CONT(type=f32,ne=[2,3,1,1])", {{1, 2, 3, 4, 5, 6}}, {1, 3, 5, 2, 4, 6});
    expectResult("ADD(type=f32,ne=[1,2,1,1],nr=[2,1,1,1])", {{1, 2, 3, 4}, {10, 20}},
                 {11, 12, 23, 24});
    expectResult("SCALE(type=f32,ne=[2,1,1,1],scale=2,bias=1,inplace=1)", {{1, 2}}, {3, 5});
    expectResult("RMS_NORM(type=f32,ne=[2,1,1,1],eps=4)", {{1, -3}}, {1.0F / 3, -1});
    expectResult("SOFT_MAX(type=f32,ne=[3,1,1,1],mask=1,sinks=1,scale=2)",
                 {{ln3 / 2, 0, 9}, {0, 0, -INFINITY}, {0}}, {0.6F, 0.2F, 0});
    expectResult("SWIGLU(type=f32,ne_a=[2,1,1,1],swapped=1)", {{2, ln3}}, {1.5F * ln3});
    expectResult("GELU_ERF(type=f32,ne_a=[1,1,1,1])", {{1}}, {0.84134475F});
    expectResult("ROPE(type=f32,ne_a=[4,1,1,1],n_dims=4,mode=2)", {{1, 0, 0, 1}, {2}},
                 {std::cos(2.0F), -std::sin(0.02F), std::sin(2.0F), std::cos(0.02F)});
    expectResult(
        "FLASH_ATTN_EXT(hsk=1,hsv=1,nh=1,kv=2,nb=1,mask=0,type_K=f32,type_V=f32,kv_view=0)",
        {{1}, {ln3, 0}, {4, 8}}, {5});
}

TEST(Reference, IsAbsentWhereThereIsNoSingleAnswer) {
    EXPECT_EQ(Reference::compute(graphOf("CPY(type_src=f32,type_dst=q4_0,ne_src=[32,1,1,1])"), {}),
              nullptr);
    EXPECT_EQ(Reference::compute(graphOf("ELU(type=f32,ne_a=[8,1,1,1])"), {}), nullptr);
}

TEST(Reference, EstimatesTheErrorOfALargeProductAndMissesNoOutput) {
    // Weights with one 1 in each row make the exact product cheap to write down.
    constexpr int m = 512;
    constexpr int n = 600;
    constexpr int k = 1024;
    const Graph graph = graphOf("MUL_MAT(type_a=f32,type_b=f32,m=512,n=600,k=1024)");
    const Values columns = valuesOf(graph, 1);
    Values weights(size_t{m} * k);
    Values product(size_t{m} * n);
    for (int row = 0; row < m; ++row) {
        weights[row * k + 2 * row] = 1;
        for (int column = 0; column < n; ++column) {
            product[column * m + row] = columns[column * k + 2 * row];
        }
    }
    const auto reference = referenceFor(graph, {weights, columns});
    EXPECT_LT(reference->nmse(bytesOf(product)), 1e-20);

    const auto expectEstimated = [&](const Values& wrong, double slack) {
        const double exact = nmseBetween(graph.output(), bytesOf(product), bytesOf(wrong));
        EXPECT_NEAR(std::log(reference->nmse(bytesOf(wrong)) / exact), 0, std::log(slack));
    };
    Values noisy = product;
    for (size_t i = 0; i < noisy.size(); ++i) {
        noisy[i] += 0.01F * columns[2 * i + 1];
    }
    expectEstimated(noisy, 1.05);
    for (const size_t place : {size_t{0}, size_t{123457}, product.size() - 1}) {
        Values wrong = product;
        wrong[place] += 1;
        expectEstimated(wrong, 1.9);
        wrong[place] = NAN;
        EXPECT_EQ(reference->nmse(bytesOf(wrong)), INFINITY);
    }
}

TEST(Nmse, AcceptsOnlyTheSameInfinities) {
    const Tensor layout = graphOf("SCALE(type=f32,ne=[2,1,1,1],scale=1)").output();
    const auto nmse = [&](const Values& expected, const Values& actual) {
        return nmseBetween(layout, bytesOf(expected), bytesOf(actual));
    };
    EXPECT_DOUBLE_EQ(nmse({3, 4}, {3, 5}), 1.0 / 25);
    EXPECT_EQ(nmse({0, 0}, {0, 0}), 0);
    EXPECT_EQ(nmse({-INFINITY, 2}, {-INFINITY, 3}), 0.25);
    EXPECT_EQ(nmse({-INFINITY, 2}, {std::numeric_limits<float>::lowest(), 3}), 0.25);
    EXPECT_EQ(nmse({-INFINITY, 2}, {-1e38F, 2}), INFINITY);
    EXPECT_EQ(nmse({-INFINITY, 2}, {INFINITY, 2}), INFINITY);
    EXPECT_EQ(nmse({1, 2}, {INFINITY, 2}), INFINITY);
    EXPECT_EQ(nmse({0, 0}, {0, 1}), INFINITY);
    EXPECT_EQ(nmse({1, 2}, {NAN, 2}), INFINITY);
}

TEST(Reference, W4a16TakesEachGroupsScaleAndZeroPoint) {
    const auto bfloat = [](float value) { return static_cast<uint16_t>(floatToBfloat(value)); };
    for (const bool hasZeros : {false, true}) {
        const Graph graph =
            graphOf(std::string("MUL_MAT_W4A16(type=bf16,m=8,n=1,k=128,group=64,zp=") +
                    (hasZeros ? "1)" : "0)"));
        // In every row, even values have the code 1 and odd ones 15.
        const Bytes codes(8 * 64, std::byte{0xf1});
        std::vector<uint16_t> scales;
        std::vector<uint8_t> zeros;
        for (uint8_t row = 0; row < 8; ++row) {
            scales.insert(scales.end(), {bfloat(0.5F), bfloat(4)});
            zeros.insert(zeros.end(), {row, 3});
        }
        std::vector<uint16_t> x(128);
        x[0] = bfloat(2);
        x[65] = bfloat(1);
        std::vector<const std::byte*> data{codes.data(), std::as_bytes(std::span(scales)).data()};
        if (hasZeros) {
            data.push_back(std::as_bytes(std::span(zeros)).data());
        }
        data.insert(data.end(), {std::as_bytes(std::span(x)).data(), nullptr});
        std::vector<uint16_t> expected(8);
        for (int row = 0; row < 8; ++row) {
            expected[row] = bfloat(hasZeros ? (1 - row) + (15 - 3) * 4 : (1 - 8) + (15 - 8) * 4);
        }
        const auto reference = Reference::compute(graph, data);
        EXPECT_EQ(reference->nmse(std::as_bytes(std::span(expected)).data()), 0);
        expected.back() = 0;
        EXPECT_GT(reference->nmse(std::as_bytes(std::span(expected)).data()), 0.01);
    }
}

} // namespace
} // namespace opscope
