#version 460
// Weights times many columns. A workgroup has a tile of the result. At each step it puts 64 values
// of each row and column into shared memory as f16, and loads the next while it multiplies those.
#include "base.glsl"
#include "product.glsl"
#ifdef BLOCKS
#include "decoder.glsl"
#endif

OPTION(1, uint, ROWS);
OPTION(2, uint, COLUMNS);
// The part of the tile that a subgroup has with cooperative matrices, and an invocation without.
OPTION(3, uint, PART_ROWS);
OPTION(4, uint, PART_COLUMNS);
OPTION(5, uint, PADDING);      // Of a row in shared memory, in pieces of eight values.
OPTION(6, uint, COLUMN_TILES); // The workgroups that share the columns of one matrix.
TENSOR(5, partial);            // Takes the place of the result where the depth is split.
// The seventh address is that of halve's activations, and the eighth that of route's lists.

const uint STRIDE = 8 + PADDING;
const uint STEPS = DIVIDE_UP(weightsNe0, 64);
const uint SPLITS = partialNe2;
const uint ROW_TILES = DIVIDE_UP(weightsNe1, ROWS);
shared uvec4 rowPieces[ROWS * STRIDE];
shared uvec4 columnPieces[COLUMNS * STRIDE];

// Workgroups that read the same weights are neighbours.
uint firstRow = group / COLUMN_TILES % ROW_TILES * ROWS;
uint split = group / COLUMN_TILES / ROW_TILES % SPLITS;
uint batch = group / COLUMN_TILES / ROW_TILES / SPLITS;
uint64_t routes = addresses[7] + uint64_t(batch) * (rowsOf(result) + 1) * 4;
uint columnCount;
uint firstColumn;
uint64_t matrix;

// Past the last row or column, the last is computed again and not written.
uint rowOf(uint rowOfTile) { return min(firstRow + rowOfTile, weights.ne.y - 1); }
uint columnOf(uint columnOfTile) {
    uint i = min(firstColumn + columnOfTile, columnCount - 1);
    return experts.type == ABSENT ? batch * batchColumns + i : Words(routes).at[1 + i];
}

void putInTile(uint row, uint column, float value) {
    if (firstRow + row >= weights.ne.y || firstColumn + column >= columnCount) return;
    if (SPLITS == 1) put(columnOf(column), firstRow + row, value);
    else store(partial, rowAt(partial, uvec3(columnOf(column), split, 0)), firstRow + row, value);
}

// Runs the next statement for this invocation's share of `count` items. `slot` counts from 0.
#define FOR_ITEMS(count)                                                                           \
    [[unroll]] for (uint slot = 0; slot < DIVIDE_UP(count, THREADS); ++slot)                       \
        if ((count) % THREADS == 0 || ITEM < (count))
#define ITEM (slot * THREADS + thread)

#include "tile_weights.glsl"
#include "tile_sums.glsl"

const uint COLUMN_SLOTS = DIVIDE_UP(8 * COLUMNS, THREADS);
uint columnStarts[COLUMN_SLOTS];
uvec4 fetchedColumns[COLUMN_SLOTS];

void fetch(uint at) {
    fetchWeights(at);
    FOR_ITEMS(8 * COLUMNS) {
        fetchedColumns[slot] = Quads(addresses[6]).at[columnStarts[slot] + 8 * at];
    }
}

void multiplyTile() {
    FOR_ITEMS(8 * COLUMNS) {
        columnStarts[slot] = inputRowOf(columnOf(ITEM / 8)) * (8 * STEPS) + ITEM % 8;
    }
    uint first = STEPS * split / SPLITS;
    uint end = STEPS * (split + 1) / SPLITS;
    clearSums();
    fetch(first);
    [[dont_unroll]] for (uint at = first; at < end; ++at) {
        barrier();
        FOR_ITEMS(8 * COLUMNS) columnPieces[ITEM / 8 * STRIDE + ITEM % 8] = fetchedColumns[slot];
        shareWeights(at);
        fetch(min(at + 1, end - 1));
        barrier();
        addProducts();
    }
    putSums();
}

void main() {
    if (group >= GROUPS) return;
#ifdef BLOCKS
    loadTables();
#endif
    firstColumn = group % COLUMN_TILES * COLUMNS;
    if (experts.type == ABSENT) {
        columnCount = batchColumns;
        matrix = matrixOf(batch * batchColumns);
        multiplyTile();
        return;
    }
    columnCount = Words(routes).at[0];
    matrix = rowAt(weights, uvec3(0, batch, 0));
    for (; firstColumn < columnCount; firstColumn += COLUMN_TILES * COLUMNS) multiplyTile();
}
