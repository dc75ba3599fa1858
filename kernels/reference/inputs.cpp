#include "kernels/reference/inputs.h"

#include "kernels/quant/half.h"
#include "kernels/reference/parallel.h"
#include "kernels/reference/random.h"
#include "kernels/reference/rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fmt/core.h>
#include <limits>

namespace opscope {
namespace {

using namespace reference;

/// A stream is made of pieces, each from its own part of the random words.
constexpr int64_t kPieceValues = 2048;

bool isDrawnByRow(const Tensor& tensor) {
    return !typeOf(tensor).isQuantised() && tensor.fill.kind != Fill::Kind::Uniform;
}

/// What an input's values depend on.
std::string distributionOf(const Tensor& tensor) {
    auto name = fmt::format("{}-{}", tensor.isWeight ? "weight" : "input", tensor.type);
    if (!typeOf(tensor).isQuantised()) {
        name += fmt::format("-from{}to{}", tensor.fill.low, tensor.fill.high);
        if (isDrawnByRow(tensor)) {
            name += fmt::format("-kind{}by{}", static_cast<int>(tensor.fill.kind), tensor.ne[0]);
        }
    }
    return name;
}

class Stream {
public:
    Stream(const Tensor& tensor, std::string_view name)
        : m_type(typeOf(tensor)), m_fill(tensor.fill), m_isByRow(isDrawnByRow(tensor)),
          m_pieceValues(m_isByRow ? tensor.ne[0] : kPieceValues) {
        for (const char letter : name) {
            m_seed = randomWord(m_seed, static_cast<unsigned char>(letter));
        }
    }

    int64_t pieceBytes() const { return static_cast<int64_t>(m_type.rowBytes(m_pieceValues)); }

    void writePiece(int64_t piece, std::byte* memory) const {
        const uint64_t seed = randomWord(m_seed, piece);
        if (m_type.isQuantised()) {
            writeRandomBytes(seed, memory, pieceBytes());
            m_type.makeValid(memory, kPieceValues / m_type.blockValues);
        } else if (m_isByRow || m_type.isInteger) {
            const auto values = m_isByRow ? row(piece, seed) : wholeNumbers(seed);
            encode(m_type, values, memory, m_type.blockBytes);
        } else if (m_type.name == "f16") {
            // Values that would be subnormal become zero: some processors are slow on them.
            writeUniform(seed, memory, [](float value) {
                return static_cast<uint16_t>(std::abs(value) < 0x1p-14F ? 0 : floatToHalf(value));
            });
        } else if (m_type.name == "bf16") {
            writeUniform(seed, memory,
                         [](float value) { return static_cast<uint16_t>(floatToBfloat(value)); });
        } else {
            writeUniform(seed, memory, [](float value) { return value; });
        }
    }

private:
    static void writeRandomBytes(uint64_t seed, void* memory, int64_t bytes) {
        for (int64_t word = 0; word < bytes / 8; ++word) {
            storeAs(static_cast<std::byte*>(memory) + 8 * word, randomWord(seed, word));
        }
    }

    void writeUniform(uint64_t seed, std::byte* memory, auto convert) const {
        std::array<int32_t, kPieceValues> random;
        writeRandomBytes(seed, random.data(), sizeof random);
        const auto low = static_cast<float>(m_fill.low);
        const auto last = std::nextafter(static_cast<float>(m_fill.high), low);
        const auto step = static_cast<float>((m_fill.high - m_fill.low) * 0x1p-24);
        for (size_t i = 0; i < random.size(); ++i) {
            const auto stored =
                convert(std::min(low + step * static_cast<float>(random[i] & 0xffffff), last));
            storeAs(memory + i * sizeof stored, stored);
        }
    }

    std::vector<double> wholeNumbers(uint64_t seed) const {
        std::vector<double> values(m_pieceValues);
        for (size_t i = 0; i < values.size(); ++i) {
            values[i] =
                m_fill.low + std::floor(randomFraction(seed, i) * (m_fill.high - m_fill.low));
        }
        return values;
    }

    /// One value from each of as many equal parts of the range, in random order.
    std::vector<double> distinctValues(uint64_t seed) const {
        std::vector<double> values(m_pieceValues);
        const auto edge = [&](size_t part) {
            const double distance = (m_fill.high - m_fill.low) * static_cast<double>(part) /
                                    static_cast<double>(values.size());
            return m_fill.low + (m_type.isInteger ? std::floor(distance) : distance);
        };
        for (size_t i = 0; i < values.size(); ++i) {
            const double within = randomFraction(seed, 2 * i) * (edge(i + 1) - edge(i));
            values[i] = edge(i) + (m_type.isInteger ? std::floor(within) : within / 2);
            std::swap(values[i], values[randomWord(seed, 2 * i + 1) % (i + 1)]);
        }
        return values;
    }

    std::vector<double> row(int64_t number, uint64_t seed) const {
        if (m_fill.kind == Fill::Kind::Distinct || m_fill.kind == Fill::Kind::Whole) {
            return m_fill.kind == Fill::Kind::Whole ? wholeNumbers(seed) : distinctValues(seed);
        }
        std::vector<double> values(m_pieceValues);
        for (int64_t column = 0; column < m_pieceValues; ++column) {
            values[column] = valueAt(number, column, randomFraction(seed, column));
        }
        return values;
    }

    double valueAt(int64_t rowNumber, int64_t column, double fraction) const {
        switch (m_fill.kind) {
        case Fill::Kind::Rising:
            return m_fill.low + static_cast<double>(column);
        case Fill::Kind::Causal:
            return static_cast<double>(column - rowNumber) <= m_fill.low ? 0 : -HUGE_VAL;
        case Fill::Kind::Mask:
            return maskValue(rowNumber, column, fraction);
        default:
            return squareValue(rowNumber % m_pieceValues, column, fraction);
        }
    }

    /// Kernels skip tiles that are all masked, and take short cuts on those that are all zero.
    double maskValue(int64_t rowNumber, int64_t column, double fraction) const {
        constexpr int64_t tileRows = 64;
        constexpr int64_t tileColumns = 128;
        const double tile =
            randomFraction(randomWord(~m_seed, rowNumber / tileRows), column / tileColumns);
        if (tile < 0.1 && column >= tileColumns) {
            return -std::numeric_limits<double>::infinity();
        }
        return tile > 0.9 ? 0 : m_fill.low + fraction * (m_fill.high - m_fill.low);
    }

    double squareValue(uint64_t rowNumber, uint64_t column, double fraction) const {
        const auto size = static_cast<double>(m_pieceValues);
        if (m_fill.kind == Fill::Kind::Hadamard) {
            return (std::popcount(rowNumber & column) % 2 == 0 ? 1 : -1) / std::sqrt(size);
        }
        // The diagonal outweighs the rest of its row.
        return column > rowNumber    ? 0
               : column == rowNumber ? 1 + fraction
                                     : (2 * fraction - 1) / size;
    }

    const TypeInfo& m_type;
    Fill m_fill;
    bool m_isByRow;
    int64_t m_pieceValues;
    uint64_t m_seed = 0x6f7073636f7065;
};

} // namespace

std::string inputStreamName(const Graph& graph, size_t index) {
    const auto distribution = distributionOf(graph.tensors[index]);
    const auto earlier =
        std::ranges::count_if(std::span(graph.tensors).first(index), [&](const Tensor& other) {
            return other.isInput() && distributionOf(other) == distribution;
        });
    return fmt::format("{}-{}", distribution, earlier);
}

void fillInput(const Graph& graph, size_t index, std::span<std::byte> memory) {
    const Stream stream(graph.tensors[index], inputStreamName(graph, index));
    const int64_t pieceBytes = stream.pieceBytes();
    const int64_t pieces = std::ssize(memory) / pieceBytes;
    inParallel(pieces, pieceBytes, [&](int64_t begin, int64_t end) {
        for (int64_t piece = begin; piece < end; ++piece) {
            stream.writePiece(piece, memory.data() + piece * pieceBytes);
        }
    });
    if (const auto rest = memory.subspan(pieces * pieceBytes); !rest.empty()) {
        std::vector<std::byte> whole(pieceBytes);
        stream.writePiece(pieces, whole.data());
        std::copy_n(whole.begin(), rest.size(), rest.begin());
    }
}

} // namespace opscope
