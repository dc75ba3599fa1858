#include "kernels/reference/rows.h"

#include "kernels/quant/half.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace opscope::reference {
namespace {

/// Calls `visit` with a value of the signed integer type that has this size.
void withInteger(size_t bytes, auto visit) {
    switch (bytes) {
    case 1:
        return visit(int8_t{});
    case 2:
        return visit(int16_t{});
    case 4:
        return visit(int32_t{});
    default:
        return visit(int64_t{});
    }
}

} // namespace

const TypeInfo& typeOf(const Tensor& tensor) { return *findType(tensor.type); }

void encode(const TypeInfo& type, std::span<const double> values, std::byte* memory,
            size_t stride) {
    const auto storeAll = [&](auto convert) {
        for (size_t i = 0; i < values.size(); ++i) {
            storeAs(memory + i * stride, convert(values[i]));
        }
    };
    if (type.isInteger) {
        withInteger(type.blockBytes, [&]<class Integer>(Integer) {
            storeAll(
                [](double value) { return static_cast<Integer>(static_cast<int64_t>(value)); });
        });
    } else if (type.name == "f16") {
        storeAll([](float value) { return static_cast<uint16_t>(floatToHalf(value)); });
    } else if (type.name == "bf16") {
        storeAll([](float value) { return static_cast<uint16_t>(floatToBfloat(value)); });
    } else {
        storeAll([](float value) { return value; });
    }
}

void Rows::read(RowIndex index, Row& row) const {
    row.resize(ne[0]);
    const std::byte* start = m_data + offsetOf(index);
    if (m_type->isInteger) {
        withInteger(m_type->blockBytes, [&]<class Integer>(Integer) {
            for (int64_t i = 0; i < ne[0]; ++i) {
                row[i] = static_cast<double>(loadAs<Integer>(start + i * m_nb[0]));
            }
        });
        return;
    }
    std::array<float, 1024> piece;
    const int64_t blocks = ne[0] / m_type->blockValues;
    const int64_t step =
        m_nb[0] == m_type->blockBytes ? std::ssize(piece) / m_type->blockValues : 1;
    for (int64_t block = 0; block < blocks; block += step) {
        const int64_t taken = std::min(step, blocks - block);
        m_type->decode(start + block * m_nb[0], taken, piece.data());
        std::copy_n(piece.begin(), taken * m_type->blockValues,
                    row.begin() + block * m_type->blockValues);
    }
}

Row Rows::read(RowIndex index) const {
    Row row;
    read(index, row);
    return row;
}

double dot(std::span<const double> left, std::span<const double> right) {
    // Separate sums let the compiler use vectors and keep its additions in flight.
    std::array<double, 16> sums{};
    size_t i = 0;
    for (; i + sums.size() <= left.size(); i += sums.size()) {
        OPSCOPE_UNROLL
        for (size_t lane = 0; lane < sums.size(); ++lane) {
            sums[lane] += left[i + lane] * right[i + lane];
        }
    }
    double sum = 0;
    for (; i < left.size(); ++i) {
        sum += left[i] * right[i];
    }
    for (const double part : sums) {
        sum += part;
    }
    return sum;
}

void addScaled(Row& sum, double factor, std::span<const double> row) {
    sum.resize(row.size());
    for (size_t i = 0; i < row.size(); ++i) {
        sum[i] += factor * row[i];
    }
}

void ErrorSum::add(std::span<const double> expected, std::span<const double> actual) {
    double error = 0;
    double signal = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
        // ggml's CUDA backend masks with the largest float in place of infinity.
        constexpr double largest = std::numeric_limits<float>::max();
        const bool areEquallyInfinite = (expected[i] >= largest && actual[i] >= largest) ||
                                        (expected[i] <= -largest && actual[i] <= -largest);
        if (!areEquallyInfinite) {
            error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
            signal += expected[i] * expected[i];
        }
    }
    m_error += error;
    m_signal += signal;
}

double ErrorSum::nmse(double leastSignal) const {
    if (!std::isfinite(m_error)) {
        return INFINITY;
    }
    return m_error == 0 ? 0 : m_error / std::max(m_signal, leastSignal);
}

} // namespace opscope::reference
