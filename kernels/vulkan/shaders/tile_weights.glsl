// Brings one step of a tile's weights into registers, and from there into `rowPieces`.

#ifdef BLOCKS

// An item is one chunk of one row.
uint fetchedWeights[DIVIDE_UP(2 * ROWS, THREADS)][CHUNK_WORDS];

void fetchWeights(uint at) {
    FOR_ITEMS(2 * ROWS) {
        uint chunk = 2 * at + ITEM / ROWS;
        uint64_t unit = unitAt(matrix, rowOf(ITEM % ROWS), chunk / UNIT_CHUNKS);
        fetchChunk(unit, chunk % UNIT_CHUNKS, fetchedWeights[slot]);
    }
}

// The values of the codes in bytes 0 and 2.
uint halvesOf(uint codes, float scale, float offset) {
    // In binary16, 0x6400 + code is 1024 + code.
    uint biased = codes & 0x00ff00ffu | 0x64006400u;
#ifdef MATRICES
    precise f16vec2 centred = unpackFloat2x16(biased) - float16_t(1024 + ZERO);
    return packFloat2x16(HAS_OFFSET != 0 ? fma(centred, f16vec2(scale), f16vec2(offset))
                                         : centred * float16_t(scale));
#else
    return packHalf2x16((unpackHalf2x16(biased) - (1024 + ZERO)) * scale + offset);
#endif
}

void shareWeights(uint at) {
    FOR_ITEMS(2 * ROWS) {
        uint chunk = 2 * at + ITEM / ROWS;
        Chunk w;
        decodeChunk(fetchedWeights[slot], chunk % UNIT_CHUNKS, w);
        bool isInRow = ROW_CHUNKS % 2 == 0 || chunk < ROW_CHUNKS;
        [[unroll]] for (uint piece = 0; piece < 4; ++piece) {
            float scale = isInRow ? w.scales[piece * CHUNK_GROUPS / 4] : 0;
            float offset = isInRow && HAS_OFFSET != 0 ? w.offsets[piece * CHUNK_GROUPS / 4] : 0;
            uvec4 halves;
            [[unroll]] for (uint i = 0; i < 4; ++i)
                halves[i] = halvesOf(w.codes[2 * piece + i / 2] >> i % 2 * 8, scale, offset);
            rowPieces[ITEM % ROWS * STRIDE + ITEM / ROWS * 4 + piece] = halves;
        }
    }
}

#else

// An item is one piece of one row. Neighbours take whatever lies closer in memory.
uvec4 fetchedWeights[DIVIDE_UP(8 * ROWS, THREADS)];

uvec2 rowAndPiece(uint item) {
    return weights.nb.y < weights.nb.x ? uvec2(item % ROWS, item / ROWS)
                                       : uvec2(item / 8, item % 8);
}

// Pieces of 16-bit types stay as they are until they are shared, so that nothing waits for them.
void fetchWeights(uint at) {
    FOR_ITEMS(8 * ROWS) {
        uvec2 item = rowAndPiece(ITEM);
        uint64_t row = matrix + uint64_t(rowOf(item.x)) * weights.nb.y;
        uint piece = 8 * at + item.y;
        if (weights.ne.x % 64 != 0 && 8 * piece >= weights.ne.x) {
            fetchedWeights[slot] = uvec4(0);
        } else if (isWide(weights, 8)) {
            fetchedWeights[slot] = Quads(row).at[piece];
        } else {
            mat2x4 values = load8(weights, row, 8 * piece);
            fetchedWeights[slot] = uvec4(toHalves(values[0]), toHalves(values[1]));
        }
    }
}

void shareWeights(uint at) {
    FOR_ITEMS(8 * ROWS) {
        uvec2 item = rowAndPiece(ITEM);
        uvec4 piece = fetchedWeights[slot];
        if (isWide(weights, 8) && weights.type == BF16) {
            piece = uvec4(toHalves(fromShorts(weights, piece.xy)),
                          toHalves(fromShorts(weights, piece.zw)));
        }
        rowPieces[item.x * STRIDE + item.y] = piece;
    }
}

#endif
