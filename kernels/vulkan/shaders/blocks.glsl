// Reads a block format. The generated decoder.glsl sets the format's constants, includes this, and
// then defines three functions of a chunk's number within its unit:
//
//   listChunk(chunk, words)              the indices of the words that the chunk needs
//   pickChunk(unitWords, chunk, words)   takes those words from a whole unit
//   decodeChunk(words, chunk, decoded)
//
// Each has a switch, so neighbouring invocations should take the same chunk of different units.
// The shader's first tensor, `weights`, has the blocks, and its second address is the tables'.

// 0 for ggml's layout. Otherwise so many rows are interleaved word by word, in whole units.
OPTION(0, uint, PACKED_ROWS);

#define UnitWords uint[UNIT_WORDS]
#define ChunkWords uint[CHUNK_WORDS]

// A value is scale * (code - ZERO) + offset.
struct Chunk {
    uint codes[8];
    float scales[CHUNK_GROUPS];
    float offsets[CHUNK_GROUPS];
};

const uint ROW_CHUNKS = weightsNe0 / 32;
const uint ROW_UNITS = DIVIDE_UP(ROW_CHUNKS, UNIT_CHUNKS);

shared uint tables[TABLE_WORDS + 1];

// A barrier must follow.
void loadTables() {
    [[unroll]] for (uint first = 0; first < TABLE_WORDS; first += THREADS) {
        if (first + thread < TABLE_WORDS)
            tables[first + thread] = Words(addresses[1]).at[first + thread];
    }
}

uint lookUp(uint table, uint quad) {
    uint low = tables[table + (quad & 255u)] + tables[table + (quad >> 8 & 255u)] * 256u;
    uint high = tables[table + (quad >> 16 & 255u)] + tables[table + (quad >> 24)] * 256u;
    return low + high * 65536u;
}

uint64_t unitAt(uint64_t matrix, uint row, uint unit) {
    if (PACKED_ROWS == 0) return matrix + uint64_t(row) * weights.nb.y + unit * UNIT_BYTES - SKEW;
    uint rows = max(PACKED_ROWS, 1);
    return matrix + uint64_t(row / rows * ROW_UNITS + unit) * (4 * UNIT_WORDS * rows) +
           row % rows * 4;
}

// May read a little beyond the tensor, for which every buffer has room.
uint unitWord(uint64_t unit, uint index) {
    if (PACKED_ROWS != 0) return Words(unit).at[index * PACKED_ROWS];
    uint misalignment = weights.alignment | UNIT_BYTES | SKEW;
    if (misalignment % 16 == 0) return Quads(unit).at[index / 4][index % 4];
    if (misalignment % 4 == 0) return Words(unit).at[index];
    Words aligned = Words(unit & ~3ul);
    uint shift = uint(unit) % 4 * 8;
    return aligned.at[index] >> shift | aligned.at[index + 1] << 1 << (31 - shift);
}

void listChunk(uint chunk, out ChunkWords words);

void fetchChunk(uint64_t unit, uint chunk, out ChunkWords words) {
    listChunk(chunk, words);
    [[unroll]] for (uint i = 0; i < CHUNK_WORDS; ++i)
        words[i] = unitWord(unit, words[i]);
}
