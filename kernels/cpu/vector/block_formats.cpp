// Products and decoding for every block format. A format adds two small loops to the code that it
// shares with others: one that multiplies blocks by a single column, and one that unpacks them.

#include "kernels/cpu/vector/byte_dot.h"
#include "kernels/cpu/vector/vector_block.h"
#include "kernels/quant/formats.h"

// The baseline is there to be correct anywhere. Unrolling it would double the time of a build.
#if defined(OPSCOPE_AVX512) || defined(OPSCOPE_AVX2)
#define OPSCOPE_UNROLL_SLICES OPSCOPE_UNROLL
#else
#define OPSCOPE_UNROLL_SLICES
#endif

namespace opscope::cpu::OPSCOPE_ISA {
namespace {

/// Interleaved blocks, and the memory to fetch while they are read.
struct Blocks {
    const std::byte* data;
    int64_t count;
    const std::byte* upcoming;
    size_t upcomingOffset;
};

template <Scheme S>
struct Decoder {
    int64_t blockValues;
    size_t blockBytes;
    int zero;
    int interleave;
    void (*pack)(const RowPointers& rows, int64_t first, int64_t count, std::byte* out);
    Floats (*dot)(const Blocks& blocks, const Activations<S>* slices);
    void (*unpack)(const Blocks& blocks, Unpacked<S>* slices);
};

template <class F>
struct FormatLoops {
    static constexpr Scheme S = schemeOf<F>();
    static constexpr int slicesPerBlock = F::values / kSliceValues;
    using Block = VectorBlock<F::bytes, F::headBytes>;

    /// Gives the codes of a slice, which must be asked for in order.
    struct SliceCodes {
        Block block;
        int slice;
        std::array<Words, 2> octet{};

        OPSCOPE_INLINE Words operator()(int /*vector*/, int quad) {
            if (quad % 2 == 0) {
                octet = quant::octetCodes<F>(block, (slice * kSliceQuads + quad) / 2);
            }
            const Words codes = quad % 2 == 0 ? octet[0] : octet[1];
            return S.isSigned ? as<Words>(as<Bytes>(codes) - uint8_t{F::zero}) : codes;
        }
    };

    /// Calls `body(block, slice)` on all slices in order.
    OPSCOPE_INLINE static void forSlices(Blocks blocks, auto body) {
        constexpr int lines = divideUp(Block::bytes, 64);
        constexpr int linesPerSlice = divideUp(lines, slicesPerBlock);
        for (int64_t index = 0; index < blocks.count; ++index) {
            OPSCOPE_UNROLL_SLICES
            for (int slice = 0; slice < slicesPerBlock; ++slice) {
                OPSCOPE_UNROLL
                for (int i = 0; i < linesPerSlice; ++i) {
                    const int line = slice * linesPerSlice + i;
                    if (line < lines) {
                        prefetch<2>(blocks.upcoming,
                                    blocks.upcomingOffset + index * Block::bytes + 64 * line);
                    }
                }
                body(Block{blocks.data + index * Block::bytes}, slice);
            }
        }
    }

    static Floats dot(const Blocks& blocks, const Activations<S>* column) {
        Floats sum{};
        forSlices(blocks, [&](Block block, int slice) OPSCOPE_INLINE_LAMBDA {
            Floats sliceSum;
            OPSCOPE_UNROLL
            for (int part = 0; part < S.groups; ++part) {
                const int group = slice * S.groups + part;
                const Floats term = toFloats(dotGroup<S, 1>(SliceCodes{block, slice},
                                                            std::array{column}, part)[0][0]) *
                                    F::scale(block, group);
                sliceSum = part == 0 ? term : sliceSum + term;
                if constexpr (F::hasOffset) {
                    sum += F::offset(block, group) * column->sum(part);
                }
            }
            sum = settled(sum + sliceSum * column->scale());
            ++column;
        });
        return sum;
    }

    static void unpack(const Blocks& blocks, Unpacked<S>* __restrict out) {
        forSlices(blocks, [&](Block block, int slice) OPSCOPE_INLINE_LAMBDA {
            Unpacked<S> unpacked;
            SliceCodes codesAt{block, slice};
            OPSCOPE_UNROLL
            for (int quad = 0; quad < kSliceQuads; ++quad) {
                unpacked.codes[quad] = codesAt(0, quad);
            }
            OPSCOPE_UNROLL
            for (int part = 0; part < S.groups; ++part) {
                unpacked.factors[part] = F::scale(block, slice * S.groups + part);
                if constexpr (F::hasOffset) {
                    unpacked.factors[S.groups + part] = F::offset(block, slice * S.groups + part);
                }
            }
            // Stored last and one by one: a store in between would keep quads from sharing work.
            OPSCOPE_UNROLL
            for (int quad = 0; quad < kSliceQuads; ++quad) {
                out->codes[quad] = unpacked.codes[quad];
            }
            OPSCOPE_UNROLL
            for (int i = 0; i < Unpacked<S>::factorCount; ++i) {
                out->factors[i] = unpacked.factors[i];
            }
            ++out;
        });
    }

    static constexpr Decoder<S> decoder{F::values,   F::bytes, F::zero, F::interleave,
                                        Block::pack, dot,      unpack};
};

/// No format takes more than this for a chunk of a vector of rows.
constexpr size_t kPackedChunkBytes = kChunkValues * kLanes * 9 / 8;

/// Gives a vector of a product's rows, chunk by chunk, interleaving them unless they already are.
template <Scheme S>
class ChunkReader {
public:
    ChunkReader() = default;
    /// The same rows are read `tileRows` further down next.
    ChunkReader(const Decoder<S>& decoder, const Product& product, int64_t row, int64_t tileRows)
        : m_decoder(&decoder), m_product(&product), m_start(product.weights.row(row)),
          m_chunkBlocks(kChunkValues / decoder.blockValues),
          m_blocks(product.weights.width / decoder.blockValues),
          m_ahead(product.isPacked ? 4096 : tileRows * product.weights.stride) {
        if (!product.isPacked) {
            m_rows = rowsFrom(product.weights, row);
        }
    }

    Blocks read(int64_t chunk) const {
        const int64_t first = chunk * m_chunkBlocks;
        const int64_t count = std::min(m_chunkBlocks, m_blocks - first);
        const size_t offset = first * m_decoder->blockBytes * kLanes;
        if (m_product->isPacked) {
            return {m_start + offset, count, m_start, offset + m_ahead};
        }
        m_decoder->pack(m_rows, first, count, m_product->scratch);
        return {m_product->scratch, count, m_start, offset + m_ahead};
    }

private:
    const Decoder<S>* m_decoder;
    const Product* m_product;
    const std::byte* m_start;
    int64_t m_chunkBlocks;
    int64_t m_blocks;
    size_t m_ahead;
    RowPointers m_rows;
};

template <Scheme S>
void multiplyOne(const Decoder<S>& decoder, const Product& product) {
    for (int64_t row = 0; row < product.weights.rows; row += kLanes) {
        const ChunkReader<S> reader(decoder, product, row, kLanes);
        Floats sum{};
        for (int64_t chunk = 0; chunk * kChunkValues < product.weights.width; ++chunk) {
            const std::byte* column = product.columns[0] + chunk * product.chunkStride;
            sum += decoder.dot(reader.read(chunk), reinterpret_cast<const Activations<S>*>(column));
        }
        storeAs(product.out + row, sum);
    }
}

template <Scheme S, int Vectors>
void multiplyMany(const Decoder<S>& decoder, const Product& product, int64_t row) {
    static_assert(kPackedChunkBytes + Vectors * kChunkSlices * sizeof(Unpacked<S>) <=
                  kProductScratch);
    auto* panel = reinterpret_cast<Unpacked<S>*>(product.scratch + kPackedChunkBytes);
    std::array<ChunkReader<S>, Vectors> readers;
    for (int v = 0; v < Vectors; ++v) {
        readers[v] = {decoder, product, row + v * kLanes, Vectors * kLanes};
    }
    for (int64_t chunk = 0; chunk * kChunkValues < product.weights.width; ++chunk) {
        for (int v = 0; v < Vectors; ++v) {
            decoder.unpack(readers[v].read(chunk), panel + v * kChunkSlices);
        }
        const int64_t slices =
            std::min(kChunkValues, product.weights.width - chunk * kChunkValues) / kSliceValues;
        forPieces<4, 2, 1>(0, std::ssize(product.columns), [&]<int Columns>(int64_t column) {
            multiplyTile<S, Vectors, Columns>(
                panel, slices, &product.columns[column], chunk * product.chunkStride,
                product.out + column * product.outStride + row, product.outStride);
        });
    }
}

template <Scheme S>
[[gnu::noinline]] void multiply(const Decoder<S>& decoder, const Product& product) {
    if (product.columns.size() == 1) {
        multiplyOne(decoder, product);
        return;
    }
    std::memset(product.out, 0, product.columns.size() * product.outStride * sizeof(float));
    forPieces<kTileVectors, 1>(0, divideUp(product.weights.rows, kLanes),
                               [&]<int Vectors>(int64_t vector) {
                                   multiplyMany<S, Vectors>(decoder, product, vector * kLanes);
                               });
}

/// Puts the codes of a slice in the order of their values.
[[gnu::noinline]] void deinterleave(std::array<Words, kSliceQuads>& codes, int interleave) {
    std::array<Words, kSliceQuads> ordered{};
    for (int quad = 0; quad < kSliceQuads; ++quad) {
        const int first = quant::valueIndex(interleave, quad, 0);
        for (int byte = 0; byte < 4; ++byte) {
            const int index = first + byte * interleave;
            ordered[index / 4] |= (codes[quad] >> 8 * byte & 0xffU) << index % 4 * 8;
        }
    }
    codes = ordered;
}

/// The most values that a lane decodes at a time. Every block divides it.
constexpr int kLaneValues = 256;

/// Decodes `length` blocks in each of the first `count` lanes.
template <Scheme S>
void decodeLanes(const Decoder<S>& decoder, const RowPointers& blocks,
                 const std::array<float*, kLanes>& outs, int count, int64_t length) {
    alignas(Words) std::array<std::byte, kLaneValues * kLanes * 9 / 8> packed;
    std::array<Unpacked<S>, kLaneValues / kSliceValues> storage;
    decoder.pack(blocks, 0, length, packed.data());
    decoder.unpack({packed.data(), length, blocks[count - 1], 1024}, storage.data());
    const auto slices = std::span(storage).first(length * decoder.blockValues / kSliceValues);
    const uint8_t zero = S.isSigned ? 0 : decoder.zero;
    // Afterwards, a lane has the 16 codes of each half of a slice side by side.
    for (Unpacked<S>& slice : slices) {
        if (decoder.interleave > 1) {
            deinterleave(slice.codes, decoder.interleave);
        }
        OPSCOPE_UNROLL
        for (int half = 0; half < 2; ++half) {
            Words* codes = &slice.codes[4 * half];
            const FourVectors turned = transposeFours({codes[0], codes[1], codes[2], codes[3]});
            OPSCOPE_UNROLL
            for (int i = 0; i < 4; ++i) {
                codes[i] = as<Words>(as<Bytes>(turned[i]) - zero);
            }
        }
    }
    for (int lane = 0; lane < count; ++lane) {
        float* out = outs[lane];
        for (const Unpacked<S>& slice : slices) {
            OPSCOPE_UNROLL
            for (int i = 0; i < kSliceValues; i += kLanes, out += kLanes) {
                const auto* codes =
                    reinterpret_cast<const std::byte*>(&slice.codes[i / 16 * 4 + lane % 4]);
                const int group = i / (4 * S.groupQuads);
                Floats values = toFloats(loadSignedBytes(codes + lane / 4 * 16 + i % 16)) *
                                slice.factors[group][lane];
                if constexpr (S.hasOffsets) {
                    values += slice.factors[S.groups + group][lane];
                }
                storeAs(out, values);
            }
        }
    }
}

/// The lanes take runs of blocks in order, so that short rows fill them as well as long ones.
template <Scheme S>
[[gnu::noinline]] void decode(const Decoder<S>& decoder, const Matrix& rows, float* out,
                              int64_t outStride) {
    const int64_t rowBlocks = rows.width / decoder.blockValues;
    int64_t length = 1;
    while (rowBlocks % (2 * length) == 0 && 2 * length * decoder.blockValues <= kLaneValues &&
           2 * length * kLanes <= rows.rows * rowBlocks) {
        length *= 2;
    }
    RowPointers blocks;
    blocks.fill(rows.data);
    std::array<float*, kLanes> outs{};
    int count = 0;
    for (int64_t row = 0; row < rows.rows; ++row) {
        for (int64_t block = 0; block < rowBlocks; block += length) {
            blocks[count] = rows.row(row) + block * decoder.blockBytes;
            outs[count] = out + row * outStride + block * decoder.blockValues;
            if (++count == kLanes) {
                decodeLanes(decoder, blocks, outs, std::exchange(count, 0), length);
            }
        }
    }
    if (count > 0) {
        decodeLanes(decoder, blocks, outs, count, length);
    }
}

template <class F>
constexpr TypeKernels kernelsOf() {
    using Loops = FormatLoops<F>;
    static_assert(kLaneValues % F::values == 0 && F::values % kSliceValues == 0 &&
                  F::bytes * 8 <= F::values * 9);
    return {
        .name = F::name,
        .decode = [](const Matrix& rows, float* out,
                     int64_t outStride) { decode(Loops::decoder, rows, out, outStride); },
        .multiply = [](const Product& product) { multiply(Loops::decoder, product); },
        .activationBytes = sizeof(Activations<Loops::S>),
        .quantise =
            [](const float* values, int64_t count, std::byte* activations) {
                quantise<Loops::S, F::interleave>(values, count, activations, F::zero);
            },
        .pack =
            [](const Matrix& rows, std::byte* packed) {
                Loops::Block::pack(rowsFrom(rows, 0), 0, rows.width / F::values, packed);
            },
    };
}

template <class... Formats>
constexpr auto tableOf(quant::FormatList<Formats...> /*formats*/) {
    return std::array{kernelsOf<Formats>()...};
}

constexpr auto kFormats = tableOf(quant::AllFormats{});

} // namespace

std::span<const TypeKernels> blockFormats() { return kFormats; }

} // namespace opscope::cpu::OPSCOPE_ISA
