#pragma once

// What vector/ provides, once for each instruction set. These are the inner loops: shapes,
// threads and memory are the business of ops/.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace opscope::cpu {

/// Rows of some type that start `stride` bytes apart.
struct Matrix {
    const std::byte* data = nullptr;
    size_t stride = 0;
    int64_t rows = 0;
    int64_t width = 0; ///< Values in a row.

    const std::byte* row(int64_t index) const { return data + index * stride; }
};

/// Plain weights are transposed for a product with more columns than this.
constexpr int64_t kFewColumns = 8;

/// A matrix times some columns. Row r of column c goes to out[c * outStride + r].
struct Product {
    Matrix weights;
    bool isPacked = false; ///< The weights went through TypeKernels::pack.
    /// Each is f32 for plain weights, and the first chunk from TypeKernels::quantise otherwise.
    std::span<const std::byte* const> columns;
    size_t chunkStride = 0;
    /// Aligned. Every column has room for a whole number of vectors.
    float* out = nullptr;
    int64_t outStride = 0;
    std::byte* scratch = nullptr; ///< Kernels::productScratch bytes.
};

/// The kernels for one element type or block format. Those that do not apply are null.
struct TypeKernels {
    std::string_view name;
    /// Decodes rows to out + row * outStride.
    void (*decode)(const Matrix& rows, float* out, int64_t outStride) = nullptr;
    void (*multiply)(const Product& product) = nullptr;

    // Plain types.
    void (*load)(const std::byte* from, size_t stride, int64_t count, float* to) = nullptr;
    void (*store)(const float* from, int64_t count, std::byte* to, size_t stride) = nullptr;
    /// Adds to each output the sum of the rows, weighted by its column. Rows are whole vectors.
    void (*mixRows)(const Product& product) = nullptr;

    // Block formats.
    size_t activationBytes = 0; ///< Of 32 quantised activations; less than 32 floats.
    void (*quantise)(const float* values, int64_t count, std::byte* activations) = nullptr;
    /// Interleaves up to one vector of rows, which then take the room of a whole vector of them.
    void (*pack)(const Matrix& rows, std::byte* packed) = nullptr;
};

struct ElementKernel {
    enum class Operands { One, Two, Gated };

    std::string_view op;
    Operands operands;
    /// `out` may be an operand.
    void (*apply)(const float* x, const float* y, float* out, int64_t count, float first,
                  float second);
    /// The op's names for `first` and `second`.
    std::string_view firstParam;
    std::string_view secondParam;
};

/// How scores become attention logits: cap * tanh(scale * score / cap) + slope * mask.
struct Logits {
    float scale = 1;
    float cap = 0; ///< 0 for no limit.
    float slope = 1;
    const float* mask = nullptr;
};

/// A buffer that is called padded has room for a whole number of vectors.
struct RowKernels {
    /// Multiplies by `weights` too, unless that is null.
    void (*rmsNorm)(const float* x, const float* weights, float* out, int64_t count, float epsilon);
    void (*scale)(const float* x, float* out, int64_t count, float factor);
    void (*add)(const float* x, float* sum, int64_t count);
    /// Returns the largest logit. The padding becomes minus infinity.
    float (*makeLogits)(const float* scores, float* padded, int64_t count, const Logits& logits);
    /// Replaces logits by exp(logit - top), and returns their sum.
    float (*exponentiate)(float* padded, int64_t count, float top);
    /// All three buffers are padded.
    void (*sinCos)(const float* angles, float* sines, float* cosines, int64_t count,
                   float magnitude);
    /// Turns (x[2i], x[2i + 1]). Each has its own angle, and the first is the second negated.
    void (*rotateNeighbours)(const float* x, float* out, int64_t pairs, const float* sines,
                             const float* cosines);
    /// Turns (x[i], x[pairs + i]).
    void (*rotateHalves)(const float* x, float* out, int64_t pairs, const float* sines,
                         const float* cosines);
};

struct Kernels {
    int64_t lanes;       ///< Floats in a vector.
    int64_t tileRows;    ///< A product is fastest on a multiple of this many rows ...
    int64_t productRows; ///< ... and takes no more than this many.
    int64_t chunkValues; ///< Quantised activations are stored in chunks of this length.
    size_t productScratch;
    std::span<const TypeKernels> plainTypes;
    std::span<const TypeKernels> blockFormats;
    std::span<const ElementKernel> elementOps;
    RowKernels rows;
};

constexpr int64_t divideUp(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}
constexpr int64_t roundUp(int64_t value, int64_t step) { return divideUp(value, step) * step; }

namespace baseline {
Kernels kernels();
}
namespace avx2 {
Kernels kernels();
}
namespace avx512 {
Kernels kernels();
}

} // namespace opscope::cpu
