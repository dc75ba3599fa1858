#pragma once

#include "kernels/cases/graph.h"
#include "kernels/quant/types.h"

#include <span>

namespace opscope::reference {

using Row = std::vector<double>;

/// A row's place on axes 1, 2 and 3.
struct RowIndex {
    int64_t i1 = 0;
    int64_t i2 = 0;
    int64_t i3 = 0;
};

const TypeInfo& typeOf(const Tensor& tensor);

/// Stores values of a plain type, `stride` bytes apart. Floats are rounded, integers truncated.
void encode(const TypeInfo& type, std::span<const double> values, std::byte* memory, size_t stride);

/// A tensor in memory, of any type and strides, as rows of float64.
class Rows {
public:
    Rows(const Tensor& layout, const std::byte* data)
        : ne(layout.ne), m_nb(layout.nb), m_type(&typeOf(layout)), m_data(data) {}

    int64_t count() const { return ne[1] * ne[2] * ne[3]; }
    RowIndex indexOf(int64_t row) const {
        return {row % ne[1], row / ne[1] % ne[2], row / (ne[1] * ne[2])};
    }
    /// From the first row. An index past the end of an axis wraps around, as in a broadcast.
    uint64_t offsetOf(RowIndex index) const {
        return index.i1 % ne[1] * m_nb[1] + index.i2 % ne[2] * m_nb[2] + index.i3 % ne[3] * m_nb[3];
    }

    void read(RowIndex index, Row& row) const;
    Row read(RowIndex index = {}) const;

    Shape ne;

private:
    Strides m_nb;
    const TypeInfo* m_type;
    const std::byte* m_data;
};

double dot(std::span<const double> left, std::span<const double> right);

/// sum += factor * row
void addScaled(Row& sum, double factor, std::span<const double> row);

/// Gathers a normalised mean squared error.
class ErrorSum {
public:
    void add(std::span<const double> expected, std::span<const double> actual);
    /// The error is divided by the sum of the expected squares, or by `leastSignal` if that is
    /// more.
    double nmse(double leastSignal = 0) const;

private:
    double m_error = 0;
    double m_signal = 0;
};

} // namespace opscope::reference
