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

void quantiseActivations() {
    const uint items = 4 * COLUMNS * ROW_CHUNKS;
    [[unroll]] for (uint first = 0; first < items; first += THREADS) {
        uint chunk = min(first + thread, items - 1) / 4;
        uvec4 quad = quantiseChunk(inputs, inputAt(firstColumn + chunk / ROW_CHUNKS), chunk % ROW_CHUNKS, INTERLEAVE);
        if (hasQuantisedQuad && first + thread < items) activations[chunk * CHUNK_QUADS + quantisedQuad] = quad;
    }
}

uvec4 activationQuad(uint column, uint quad) {
    if (FUSED != 0) return activations[column * ROW_QUADS + quad];
    return Quads(addresses[5] + uint64_t(inputRowOf(firstColumn + column)) * (16 * ROW_QUADS)).at[quad];
}

UnitWords fetchUnit(uint64_t matrix, uint unit) {
    uint64_t at = unitAt(matrix, min(firstRow + ownRow, weights.ne.y - 1), min(unit, ROW_UNITS - 1));
    UnitWords words;
    [[unroll]] for (uint i = 0; i < UNIT_WORDS; ++i) words[i] = unitWord(at, i);
    return words;
}

float productOf(Chunk w, uint column, uint chunkOfRow) {
    ivec2 dots = ivec2(0);
    [[unroll]] for (uint side = 0; side < 2; ++side) {
        uvec4 codes = activationQuad(column, chunkOfRow * CHUNK_QUADS + side);
        [[unroll]] for (uint i = 0; i < 4; ++i) dots[side % CHUNK_GROUPS] += DOT_BYTES(codes[i], w.codes[4 * side + i]);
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
    // The first weights are on their way while the rest is set up.
    UnitWords unitWords = fetchUnit(matrix, slice);
    loadTables();
    if (FUSED != 0) quantiseActivations();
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
            [[unroll]] for (uint column = 0; column < COLUMNS; ++column) sums[column] += productOf(decoded, column, chunkOfRow);
        }
        if (unit + SLICES >= ROW_UNITS) break;
        unitWords = fetchUnit(matrix, unit + SLICES);
    }
    putSums();
}
