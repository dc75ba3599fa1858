// Activations as signed bytes. A chunk of 32 takes three quads: two of codes, in the order of the
// weights' codes, and then the scale and the scaled sums of the first half and of the second.

const uint CHUNK_QUADS = 3;

// Four neighbouring invocations share a chunk.
uint quarter = thread % 4;

mat2x4 loadQuarter(Tensor t, uint64_t row, uint chunk, uint interleave) {
    if (interleave == 1) return load8(t, row, 32 * chunk + 8 * quarter);
    mat2x4 x;
    [[unroll]] for (uint i = 0; i < 8; ++i) {
        uint value = valueIndex(interleave, 2 * quarter + i / 4, i % 4);
        x[i / 4][i % 4] = load(t, row, 32 * chunk + value);
    }
    return x;
}

// All of the four but the last get one of the chunk's quads.
uvec4 quantiseQuarter(mat2x4 x) {
    vec4 tops = max(abs(x[0]), abs(x[1]));
    float top = max(max(tops.x, tops.y), max(tops.z, tops.w));
    top = max(top, subgroupShuffleXor(top, 1));
    top = max(top, subgroupShuffleXor(top, 2));
    float factor = 127 / max(top, 1e-35);
    uvec2 codes;
    [[unroll]] for (uint i = 0; i < 2; ++i) {
        // Adding 1.5 * 2^23 leaves the nearest integer in the lowest bits.
        uvec4 bytes = floatBitsToUint(x[i] * factor + 12582912.0) & 255u;
        codes[i] = bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
    }
    int sum = DOT_BYTES(codes.x, 0x01010101u) + DOT_BYTES(codes.y, 0x01010101u);
    sum += subgroupShuffleXor(sum, 1);
    float scale = top * (1.0 / 127);
    vec2 halves = scale * vec2(sum, subgroupShuffleXor(sum, 2));
    uvec2 nextCodes = subgroupShuffleXor(codes, 1);
    return quarter == 1 ? floatBitsToUint(vec4(scale, halves, halves.x + halves.y))
                        : uvec4(codes, nextCodes);
}

// Which quad of its chunk this invocation got.
uint quantisedQuad = quarter == 1 ? 2 : quarter / 2;
bool hasQuantisedQuad = quarter < 3;
