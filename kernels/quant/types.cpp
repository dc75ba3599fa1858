#include "kernels/quant/types.h"

#include "kernels/quant/formats.h"
#include "kernels/quant/scalar_block.h"

#include <algorithm>
#include <type_traits>

namespace opscope {
namespace {

template <class Stored>
float converted(Stored value) {
    return static_cast<float>(value);
}

template <class Stored, auto toFloat = converted<Stored>>
constexpr TypeInfo plainType(std::string_view name, int ggufNumber) {
    return {.name = name,
            .ggufNumber = ggufNumber,
            .blockBytes = sizeof(Stored),
            .isInteger = std::is_integral_v<Stored> && std::is_signed_v<Stored>,
            .decode = [](const std::byte* blocks, int64_t count, float* values) {
                for (int64_t i = 0; i < count; ++i) {
                    values[i] = toFloat(loadAs<Stored>(blocks + i * sizeof(Stored)));
                }
            }};
}

template <class F>
constexpr TypeInfo blockType() {
    return {.name = F::name,
            .ggufNumber = F::ggufNumber,
            .blockValues = F::values,
            .blockBytes = F::bytes,
            .decode =
                [](const std::byte* blocks, int64_t count, float* values) {
                    for (int64_t i = 0; i < count; ++i) {
                        quant::decodeBlock<F>(blocks + i * F::bytes, values + i * F::values);
                    }
                },
            .makeValid =
                [](std::byte* blocks, int64_t count) {
                    for (int64_t i = 0; i < count; ++i) {
                        F::makeValid(blocks + i * F::bytes);
                    }
                }};
}

template <class... Formats>
constexpr auto typeTable(quant::FormatList<Formats...> /*formats*/) {
    return std::array{plainType<float>("f32", 0),
                      plainType<uint16_t, halfToFloat<>>("f16", 1),
                      plainType<uint16_t, bfloatToFloat<>>("bf16", 30),
                      plainType<int8_t>("i8", 24),
                      plainType<int16_t>("i16", 25),
                      plainType<int32_t>("i32", 26),
                      plainType<int64_t>("i64", 27),
                      blockType<Formats>()...};
}

constexpr auto types = typeTable(quant::AllFormats{});

} // namespace

std::span<const TypeInfo> allTypes() { return types; }

const TypeInfo* findType(std::string_view name) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    for (const auto& type : types) {
        if (std::ranges::equal(type.name, name, {}, lower, lower)) {
            return &type;
        }
    }
    return nullptr;
}

} // namespace opscope
