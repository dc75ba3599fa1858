// The decoding and the index arithmetic that the CUDA kernels share, run on the host.

#include "kernels/cuda/device/run_dot.h"
#include "kernels/cuda/device/w4a16.h"
#include "kernels/quant/types.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>
#include <set>

namespace opscope::cuda {
namespace {

using Values = std::array<float, kRunValues>;

template <class F>
Values throughOctets(const std::byte* run) {
    Values values{};
    for (int octet = 0; octet < kRunValues / 8; ++octet) {
        std::ranges::copy(decodeOctet<F>(run, octet).values, &values[8 * octet]);
    }
    return values;
}

float levelOf(const HalfQuad& quad, int index) {
    const auto halfOf = [&](const auto& pairs) {
        return pairs[index / 2] >> index % 2 * 16 & 0xffff;
    };
    const float level = halfToFloat(halfOf(quad.pairs)) - static_cast<float>(1024 + quad.zero);
    return halfOf(quad.signBits) == 0x8000 ? -level : level;
}

/// A run as a lane holds it.
template <class F>
struct Registers {
    explicit Registers(const std::byte* run) : words(divideUp(kRunBytes<F>, 4)) {
        std::memcpy(words.data(), run, kRunBytes<F>);
        if constexpr (kHasCodebook<F>) {
            std::ranges::transform(F::codebook(), std::back_inserter(codebook), ranksInOrder);
        }
    }

    std::vector<uint32_t> words;
    std::vector<uint32_t> codebook;
};

template <class F>
Values throughHalves(const std::byte* run) {
    const Registers<F> held(run);
    Values values{};
    decodeRun<F>(held.words.data(), held.codebook.data(),
                 [&](int octet, const auto& quads, float scale, float offset) {
                     for (int i = 0; i < 8; ++i) {
                         values.at(quant::valueIndex(F::interleave, 2 * octet + i / 4, i % 4)) =
                             scale * levelOf(halfQuad(quads[i / 4], F::zero), i % 4) + offset;
                     }
                 });
    return values;
}

/// Each value as the product with a column that is -2 there, in steps of a half, and otherwise 0.
template <class F>
Values throughBytes(const std::byte* run) {
    const Registers<F> held(run);
    Values values{};
    for (int byte = 0; byte < kRunValues; ++byte) {
        alignas(16) std::array<std::byte, kDotRecordBytes> record{};
        storeAs<int8_t>(&record[offsetOfQuad(0, byte / 4) + byte % 4], -4);
        storeAs(&record[offsetOfFactors(0, byte / F::groupValues)], std::array{0.5F, -2.0F});
        values.at(kRoundingOf<F>.valueAt(byte / 4, byte % 4)) =
            dotRun<F>(held.words.data(), held.codebook.data(), record.data()) / -2;
    }
    return values;
}

using Decode = Values (*)(const std::byte*);

void expectAsReference(const TypeInfo& type, std::initializer_list<Decode> decoders) {
    std::mt19937 random(type.ggufNumber);
    std::vector<std::byte> run(type.rowBytes(kRunValues));
    for (int trial = 0; trial < 8; ++trial) {
        std::ranges::generate(run, [&] { return static_cast<std::byte>(random()); });
        type.makeValid(run.data(), kRunValues / type.blockValues);
        Values expected{};
        type.decode(run.data(), kRunValues / type.blockValues, expected.data());
        for (const Decode decode : decoders) {
            ASSERT_EQ(decode(run.data()), expected) << type.name;
        }
    }
}

TEST(CudaDecoding, AllReadersAgreeWithTheReferenceOnEveryFormat) {
    []<class... Formats>(quant::FormatList<Formats...>) {
        (expectAsReference(*findType(Formats::name),
                           {throughOctets<Formats>, throughHalves<Formats>, throughBytes<Formats>}),
         ...);
    }(quant::AllFormats{});
}

TEST(CudaIndices, DivisorIsExactUpToTheLargestIndex) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 20000; ++trial) {
        const int divisor =
            trial < 1000 ? trial + 1 : std::max<int>(1, random() >> (1 + trial % 20));
        const int multiple = INT32_MAX / divisor * divisor;
        for (const int number : {0, divisor - 1, divisor, multiple - 1, multiple, INT32_MAX}) {
            ASSERT_EQ(Divisor(divisor).quotient(number), number / divisor)
                << number << "/" << divisor;
        }
    }
}

TEST(CudaIndices, PackedTilesHaveAPlaceForEveryWord) {
    for (const int runWords : {9, 13, 36, 53, 55, 68}) {
        std::set<int> offsets;
        for (int i = 0; i < runWords * kWarpLanes; ++i) {
            offsets.insert(packedOffset(runWords, i / runWords, i % runWords));
        }
        EXPECT_EQ(offsets.size(), runWords * kWarpLanes);
        EXPECT_EQ(*offsets.rbegin(), 4 * (runWords * kWarpLanes - 1));
    }
}

TEST(CudaIndices, RecordsHoldEveryWeightOnce) {
    std::set<int> places;
    for (int i = 0; i < 8 * kRecordCodeWords; ++i) {
        const RecordPlace place = placeOfNibble(i / 8, i % 8);
        ASSERT_LT(place.depth, kRecordDepth);
        places.insert(place.row * kRecordDepth + place.depth);
    }
    EXPECT_EQ(places.size(), kRecordRows * kRecordDepth);
    EXPECT_EQ(*places.rbegin(), kRecordRows * kRecordDepth - 1);
}

TEST(CudaIndices, GroupsTakeEveryColumnToItsMatrix) {
    // 11 columns in groups of 8, in 6 x 2 batches of which 3 x 2 share a matrix.
    const Columns columns{.out = {.ne = {Divisor(1), Divisor(11), Divisor(6), Divisor(2)}},
                          .width = 8,
                          .groupsPerBatch = Divisor(2),
                          .repeats2 = Divisor(3),
                          .repeats3 = Divisor(2)};
    int next = 0;
    for (int number = 0; number < 2 * 6 * 2; ++number) {
        const ColumnGroup group = columns.group(0, number);
        for (int member = 0; member < group.count; ++member, ++next) {
            ASSERT_EQ(columns.column(group, member), next);
            ASSERT_EQ(group.i2, next / 11 % 6 / 3);
            ASSERT_EQ(group.i3, 0);
        }
    }
    EXPECT_EQ(next, 11 * 6 * 2);
}

} // namespace
} // namespace opscope::cuda
