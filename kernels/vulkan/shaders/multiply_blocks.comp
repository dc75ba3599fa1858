#version 460
// Quantised weights times a few columns, as dot products of bytes. An invocation takes whole units
// of one row, so neighbours run the same code on the same activations.
#include "base.glsl"
#include "product.glsl"
#include "decoder.glsl"
#include "quantise.glsl"
#include "vector.glsl"

// Whether each workgroup quantises the activations for itself, which saves a dispatch and a
// barrier. Otherwise they are at the sixth address.
OPTION(5, uint, FUSED);

const uint ROW_QUADS = ROW_CHUNKS * CHUNK_QUADS;
shared uvec4 activations[FUSED != 0 ? COLUMNS * ROW_QUADS : 1];

// The invocations go over the quarters of all chunks in passes.
const uint QUARTERS = 4 * COLUMNS * ROW_CHUNKS;
const uint PASSES = FUSED != 0 ? DIVIDE_UP(QUARTERS, THREADS) : 0;
const uint EARLY_PASSES = PASSES < 2 ? PASSES : 2;

mat2x4 loadPass(uint pass) {
    uint chunk = min(pass * THREADS + thread, QUARTERS - 1) / 4;
    uint64_t row = inputAt(firstColumn + chunk / ROW_CHUNKS);
    return loadQuarter(inputs, row, chunk % ROW_CHUNKS, INTERLEAVE);
}

void quantisePass(uint pass, mat2x4 x) {
    uvec4 quad = quantiseQuarter(x);
    uint item = pass * THREADS + thread;
    if (hasQuantisedQuad && item < QUARTERS) {
        activations[item / 4 * CHUNK_QUADS + quantisedQuad] = quad;
    }
}

uvec4 activationQuad(uint column, uint quad) {
    if (FUSED != 0) return activations[column * ROW_QUADS + quad];
    return Quads(addresses[5] + uint64_t(inputRowOf(firstColumn + column)) * (16 * ROW_QUADS))
        .at[quad];
}

UnitWords fetchUnit(uint64_t matrix, uint unit) {
    uint64_t at =
        unitAt(matrix, min(firstRow + ownRow, weights.ne.y - 1), min(unit, ROW_UNITS - 1));
    UnitWords words;
    [[unroll]] for (uint i = 0; i < UNIT_WORDS; ++i)
        words[i] = unitWord(at, i);
    return words;
}

float productOf(Chunk w, uint column, uint chunkOfRow) {
    ivec2 dots = ivec2(0);
    [[unroll]] for (uint side = 0; side < 2; ++side) {
        uvec4 codes = activationQuad(column, chunkOfRow * CHUNK_QUADS + side);
        [[unroll]] for (uint i = 0; i < 4; ++i)
            dots[side % CHUNK_GROUPS] += DOT_BYTES(codes[i], w.codes[4 * side + i]);
    }
    vec4 factors = uintBitsToFloat(activationQuad(column, chunkOfRow * CHUNK_QUADS + 2));
    float product = 0;
    [[unroll]] for (uint g = 0; g < CHUNK_GROUPS; ++g) {
        float sum = CHUNK_GROUPS == 1 ? factors.w : factors[1 + g];
        float centred = factors.x * float(dots[g]);
        if (ZERO != 0) centred -= ZERO * sum;
        product += w.scales[g] * centred;
        if (HAS_OFFSET != 0) product += w.offsets[g] * sum;
    }
    return product;
}

void main() {
    if (group >= GROUPS) return;
    uint64_t matrix = matrixOf(firstColumn);
    // Loads come back in order. Those that the barrier waits for go first, and the first weights
    // are on their way while the activations are quantised.
    mat2x4 early[2];
    [[unroll]] for (uint pass = 0; pass < EARLY_PASSES; ++pass)
        early[pass] = loadPass(pass);
    loadTables();
    UnitWords unitWords = fetchUnit(matrix, slice);
    [[unroll]] for (uint pass = 0; pass < EARLY_PASSES; ++pass)
        quantisePass(pass, early[pass]);
    [[unroll]] for (uint pass = EARLY_PASSES; pass < PASSES; ++pass) {
        quantisePass(pass, loadPass(pass));
    }
    if (FUSED != 0 || TABLE_WORDS != 0) barrier();
    clearSums();
    [[dont_unroll]] for (uint unit = slice; unit < ROW_UNITS; unit += SLICES) {
        [[unroll]] for (uint chunk = 0; chunk < UNIT_CHUNKS; ++chunk) {
            uint chunkOfRow = unit * UNIT_CHUNKS + chunk;
            if (ROW_CHUNKS % UNIT_CHUNKS != 0 && chunkOfRow >= ROW_CHUNKS) continue;
            ChunkWords words;
            Chunk decoded;
            pickChunk(unitWords, chunk, words);
            decodeChunk(words, chunk, decoded);
            [[unroll]] for (uint column = 0; column < COLUMNS; ++column)
                sums[column] += productOf(decoded, column, chunkOfRow);
        }
        if (unit + SLICES >= ROW_UNITS) break;
        unitWords = fetchUnit(matrix, unit + SLICES);
    }
    putSums();
}
