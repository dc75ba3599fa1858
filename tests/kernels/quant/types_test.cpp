#include "kernels/quant/half.h"
#include "kernels/quant/types.h"
#include "tests/support/paths.h"

#include <gtest/gtest.h>

#include <cmath>
#include <dlfcn.h>
#include <random>

namespace opscope {
namespace {

std::vector<const TypeInfo*> blockFormats() {
    std::vector<const TypeInfo*> formats;
    for (const auto& type : allTypes()) {
        if (type.isQuantised()) {
            formats.push_back(&type);
        }
    }
    return formats;
}

std::vector<std::byte> validBlocks(const TypeInfo& type, int64_t values) {
    std::mt19937 random(type.ggufNumber);
    std::vector<std::byte> blocks(type.rowBytes(values));
    for (auto& byte : blocks) {
        byte = static_cast<std::byte>(random());
    }
    type.makeValid(blocks.data(), values / type.blockValues);
    return blocks;
}

std::vector<float> decoded(const TypeInfo& type, const void* blocks, int64_t count) {
    std::vector<float> values(count);
    type.decode(static_cast<const std::byte*>(blocks), count / type.blockValues, values.data());
    return values;
}

bool hasSameBits(const std::vector<float>& values, const void* expected) {
    return std::memcmp(values.data(), expected, values.size() * sizeof(float)) == 0;
}

TEST(Types, AreFoundInAnyLetterCase) {
    ASSERT_NE(findType("Q4_k"), nullptr);
    EXPECT_EQ(findType("Q4_k")->name, "q4_K");
    EXPECT_EQ(findType("q4_K")->rowBytes(512), 288U);
    EXPECT_TRUE(findType("i32")->isInteger);
    EXPECT_FALSE(findType("bf16")->isInteger);
    EXPECT_EQ(findType("q4"), nullptr);
    EXPECT_EQ(findType(""), nullptr);
}

TEST(Formats, DecodeTheirVectorsExactly) {
    ASSERT_EQ(blockFormats().size(), 25U);
    const auto folder = test::sourceDir() / "tests/kernels/quant/vectors";
    for (const auto* type : blockFormats()) {
        const std::string name(type->name);
        const auto blocks = test::readFile(folder / (name + ".bin"));
        const auto expected = test::readFile(folder / (name + ".f32"));
        ASSERT_EQ(blocks.size(), type->rowBytes(2048)) << name;
        ASSERT_EQ(expected.size(), 2048 * sizeof(float)) << name;
        EXPECT_TRUE(hasSameBits(decoded(*type, blocks.data(), 2048), expected.data())) << name;
    }
}

TEST(Formats, ValidBlocksHaveCentredValuesOfOrderOne) {
    constexpr int64_t count = 1 << 16;
    for (const auto* type : blockFormats()) {
        double sum = 0;
        double squares = 0;
        for (const float value : decoded(*type, validBlocks(*type, count).data(), count)) {
            ASSERT_LT(std::abs(value), 4) << type->name;
            ASSERT_NE(std::fpclassify(value), FP_SUBNORMAL) << type->name;
            sum += value;
            squares += value * value;
        }
        EXPECT_NEAR(sum / count, 0, 0.05) << type->name;
        EXPECT_GT(std::sqrt(squares / count), 0.25) << type->name;
    }
}

TEST(Formats, AgreeWithGgmlOnRandomBlocks) {
    // A newer library than the release that the tests fetch has more of the formats.
    const char* chosen = std::getenv("OPSCOPE_TEST_GGML_BASE");
    const auto build = test::llamaBuild(9222);
    if (chosen == nullptr && !build) {
        GTEST_SKIP() << "llama.cpp build 9222 is not here";
    }
    const auto path = chosen != nullptr ? chosen : *build / "lib/libggml-base.so";
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE);
    ASSERT_NE(library, nullptr) << dlerror();
    const auto typeName = reinterpret_cast<const char* (*)(int)>(dlsym(library, "ggml_type_name"));

    // Enough to reach every entry of the largest codebook.
    constexpr int64_t count = 1 << 19;
    for (const auto* type : blockFormats()) {
        const auto symbol = "dequantize_row_" + std::string(type->name);
        const auto dequantise = reinterpret_cast<void (*)(const void*, float*, int64_t)>(
            dlsym(library, symbol.c_str()));
        if (dequantise == nullptr) {
            EXPECT_TRUE(chosen == nullptr && type->name == "q2_0") << symbol << " is missing";
            continue;
        }
        EXPECT_EQ(type->name, typeName(type->ggufNumber));
        const auto blocks = validBlocks(*type, count);
        std::vector<float> expected(count);
        dequantise(blocks.data(), expected.data(), count);
        EXPECT_TRUE(hasSameBits(decoded(*type, blocks.data(), count), expected.data())) << symbol;
    }
    dlclose(library);
}

TEST(Formats, Mxfp4TakesEveryExponentAsAPowerOfTwo) {
    std::array<uint8_t, 17> block{};
    block[1] = 1; // One half.
    for (const int exponent : {0, 1, 2, 127, 254, 255}) {
        block[0] = exponent;
        EXPECT_EQ(decoded(*findType("mxfp4"), block.data(), 32)[0], std::ldexp(1, exponent - 128));
    }
}

TEST(Half, EveryValueSurvivesARoundTripAndTiesGoToEven) {
    for (uint32_t half = 0; half < 0x7c00; ++half) {
        const int exponent = static_cast<int>(half >> 10);
        const double exact =
            exponent == 0 ? std::ldexp(half, -24) : std::ldexp(1024 + half % 1024, exponent - 25);
        ASSERT_EQ(halfToFloat(half), exact);
        ASSERT_EQ(floatToHalf(-halfToFloat(half)), half | 0x8000U);
        const float next = half == 0x7bff ? 65536 : halfToFloat(half + 1);
        ASSERT_EQ(floatToHalf((halfToFloat(half) + next) / 2), half + half % 2);
    }
    EXPECT_EQ(halfToFloat(0xfc00U), -INFINITY);
    EXPECT_EQ(floatToHalf(1e9F), 0x7c00U);
    EXPECT_TRUE(std::isnan(halfToFloat(floatToHalf(NAN))));
    EXPECT_EQ(floatToBfloat(1 + 0x1p-8F), 0x3f80U);
    EXPECT_EQ(floatToBfloat(1 + 0x3p-8F), 0x3f82U);
    EXPECT_TRUE(std::isnan(bfloatToFloat(floatToBfloat(NAN))));
}

} // namespace
} // namespace opscope
