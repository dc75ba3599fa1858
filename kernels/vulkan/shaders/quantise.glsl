// Activations as signed bytes. A chunk of 32 takes three quads: two of codes, in the order of the
// weights' codes, and then the scale and the scaled sums of the first half and of the second.

const uint CHUNK_QUADS = 3;

// Four neighbouring invocations call this for the same chunk. All but the last get one of its quads.
uvec4 quantiseChunk(Tensor t, uint64_t row, uint chunk, uint interleave) {
    uint quarter = thread % 4;
    mat2x4 x;
    if (interleave == 1) {
        x = load8(t, row, 32 * chunk + 8 * quarter);
    } else {
        [[unroll]] for (uint i = 0; i < 8; ++i) {
            x[i / 4][i % 4] = load(t, row, 32 * chunk + valueIndex(interleave, 2 * quarter + i / 4, i % 4));
        }
    }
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
    return quarter == 1 ? floatBitsToUint(vec4(scale, halves, halves.x + halves.y)) : uvec4(codes, nextCodes);
}

// Which quad of its chunk this invocation got.
uint quantisedQuad = thread % 4 == 1 ? 2 : thread % 4 / 2;
bool hasQuantisedQuad = thread % 4 < 3;
