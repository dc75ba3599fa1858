// Multiplies what is in shared memory, and keeps the sums of one part of the tile.

const uint ROW_PARTS = ROWS / PART_ROWS;

#ifdef MATRICES

const uint DOWN = PART_ROWS / 16;
const uint ALONG = PART_COLUMNS / 16;
Sums sums[DOWN * ALONG];
// Which invocation holds which element is unknown, so results leave through shared memory.
shared float finished[THREADS / SUBGROUP * 256];

uint partRow = gl_SubgroupID % ROW_PARTS * PART_ROWS;
uint partColumn = gl_SubgroupID / ROW_PARTS * PART_COLUMNS;

void clearSums() {
    [[unroll]] for (uint i = 0; i < DOWN * ALONG; ++i)
        sums[i] = Sums(0.0);
}

void addProducts() {
    [[unroll]] for (uint piece = 0; piece < 8; piece += 2) {
        Left rows[DOWN];
        [[unroll]] for (uint i = 0; i < DOWN; ++i) {
            loadMatrix(rows[i], rowPieces, (partRow + 16 * i) * STRIDE + piece, STRIDE, BY_ROWS);
        }
        [[unroll]] for (uint j = 0; j < ALONG; ++j) {
            Right columns;
            loadMatrix(columns, columnPieces, (partColumn + 16 * j) * STRIDE + piece, STRIDE,
                       BY_COLUMNS);
            [[unroll]] for (uint i = 0; i < DOWN; ++i)
                sums[j * DOWN + i] = multiplyAdd(rows[i], columns, sums[j * DOWN + i]);
        }
    }
}

void putSums() {
    uint own = gl_SubgroupID * 256;
    [[unroll]] for (uint i = 0; i < DOWN * ALONG; ++i) {
        storeMatrix(sums[i], finished, own, 16, BY_COLUMNS);
        subgroupBarrier();
        for (uint at = gl_SubgroupInvocationID; at < 256; at += SUBGROUP) {
            putInTile(partRow + i % DOWN * 16 + at % 16, partColumn + i / DOWN * 16 + at / 16,
                      finished[own + at]);
        }
        subgroupBarrier();
    }
}

#else

float sums[PART_ROWS * PART_COLUMNS];

// An invocation's rows lie apart, so that neighbours write neighbouring values.
uint partRow = thread % ROW_PARTS;
uint partColumn = thread / ROW_PARTS * PART_COLUMNS;

mat2x4 floatsOf(uvec4 piece) {
    return mat2x4(unpackHalf2x16(piece.x), unpackHalf2x16(piece.y), unpackHalf2x16(piece.z),
                  unpackHalf2x16(piece.w));
}

void clearSums() {
    [[unroll]] for (uint i = 0; i < PART_ROWS * PART_COLUMNS; ++i)
        sums[i] = 0;
}

void addProducts() {
    [[dont_unroll]] for (uint piece = 0; piece < 8; ++piece) {
        mat2x4 rows[PART_ROWS];
        [[unroll]] for (uint i = 0; i < PART_ROWS; ++i)
            rows[i] = floatsOf(rowPieces[(partRow + i * ROW_PARTS) * STRIDE + piece]);
        [[unroll]] for (uint j = 0; j < PART_COLUMNS; ++j) {
            mat2x4 column = floatsOf(columnPieces[(partColumn + j) * STRIDE + piece]);
            [[unroll]] for (uint i = 0; i < PART_ROWS; ++i) {
                sums[j * PART_ROWS + i] += dot(rows[i][0], column[0]) + dot(rows[i][1], column[1]);
            }
        }
    }
}

void putSums() {
    [[unroll]] for (uint i = 0; i < PART_ROWS * PART_COLUMNS; ++i) {
        putInTile(partRow + i % PART_ROWS * ROW_PARTS, partColumn + i / PART_ROWS, sums[i]);
    }
}

#endif
