#version 460
// CPY and GET_ROWS of a block format. An invocation decodes one chunk into shared memory, from
// where the workgroup writes the values in order.
#include "base.glsl"
TENSOR(0, weights);
#include "decoder.glsl"
#include "moves.glsl"

const uint GROUP_UNITS = THREADS / UNIT_CHUNKS;
shared Chunk chunks[THREADS];

void main() {
    if (group >= GROUPS) return;
    loadTables();
    barrier();
    uint units = valueCount / weights.ne.x * ROW_UNITS;
    {
        uint unit = group * GROUP_UNITS + thread % GROUP_UNITS;
        uint chunk = thread / GROUP_UNITS;
        if (unit < units) {
            ChunkWords words;
            Chunk decoded;
            fetchChunk(unitAt(sourceRowAt(weights, unit / ROW_UNITS), 0, unit % ROW_UNITS), chunk,
                       words);
            decodeChunk(words, chunk, decoded);
            chunks[thread] = decoded;
        }
    }
    barrier();
    for (uint item = thread; item < 8 * THREADS; item += THREADS) {
        uint chunk = item / 8 % UNIT_CHUNKS;
        uint unitInGroup = item / 8 / UNIT_CHUNKS;
        uint unit = group * GROUP_UNITS + unitInGroup;
        uint first = (unit % ROW_UNITS * UNIT_CHUNKS + chunk) * 32 + item % 8 * 4;
        if (unit >= units || first >= weights.ne.x) continue;
        uint owner = chunk * GROUP_UNITS + unitInGroup;
        uint scaleGroup = item % 8 * CHUNK_GROUPS / 8;
        vec4 codes;
        [[unroll]] for (uint j = 0; j < 4; ++j) {
            // The reverse of valueIndex().
            uint value = item % 8 * 4 + j;
            uint quad = value / (4 * INTERLEAVE) * INTERLEAVE + value % INTERLEAVE;
            codes[j] = float(chunks[owner].codes[quad] >> value / INTERLEAVE % 4 * 8 & 255u);
        }
        precise vec4 values = chunks[owner].scales[scaleGroup] * (codes - ZERO);
        if (HAS_OFFSET != 0) values += chunks[owner].offsets[scaleGroup];
        put4(unit / ROW_UNITS * weights.ne.x + first, values);
    }
}
