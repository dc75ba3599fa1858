// For products with few columns. A workgroup has ROWS rows of one batch. An invocation has EACH of
// them, and is one of the SLICES that share the length of those rows.

OPTION(1, uint, ROWS);
OPTION(2, uint, EACH);
OPTION(3, uint, COLUMNS);
OPTION(4, uint, ACROSS); // Whether neighbours have different rows, or else different slices.

const uint ROW_SETS = ROWS / EACH;
const uint SLICES = THREADS / ROW_SETS;
const uint SLICE_STEP = ACROSS != 0 ? ROW_SETS : 1;
const uint NEAR = SUBGROUP > SLICE_STEP ? SUBGROUP / SLICE_STEP : 1;
const uint SUBGROUP_SLICES = NEAR < SLICES ? NEAR : SLICES;
const uint PARTS = SLICES / SUBGROUP_SLICES;
shared float parts[PARTS * COLUMNS * ROWS];

uint slice = thread / SLICE_STEP % SLICES;
uint ownRow = (ACROSS != 0 ? thread % ROW_SETS : thread / SLICES) * EACH;
uint firstRow = group % DIVIDE_UP(weights.ne.y, ROWS) * ROWS;
uint firstColumn = group / DIVIDE_UP(weights.ne.y, ROWS) * COLUMNS;

float sums[COLUMNS * EACH];

void clearSums() {
    [[unroll]] for (uint i = 0; i < COLUMNS * EACH; ++i)
        sums[i] = 0;
}

// Adds up the slices, and writes the result.
void putSums() {
    [[unroll]] for (uint i = 0; i < COLUMNS * EACH; ++i) {
        float sum = sums[i];
        [[unroll]] for (uint apart = 1; apart < SUBGROUP_SLICES; apart *= 2) {
            sum += subgroupShuffleXor(sum, apart * SLICE_STEP);
        }
        if (slice % SUBGROUP_SLICES == 0) {
            parts[(slice / SUBGROUP_SLICES * COLUMNS + i / EACH) * ROWS + ownRow + i % EACH] = sum;
        }
    }
    barrier();
    for (uint i = thread; i < COLUMNS * ROWS; i += THREADS) {
        float sum = 0;
        [[unroll]] for (uint part = 0; part < PARTS; ++part)
            sum += parts[part * COLUMNS * ROWS + i];
        if (firstRow + i % ROWS < weights.ne.y)
            put(firstColumn + i / ROWS, firstRow + i % ROWS, sum);
    }
}
