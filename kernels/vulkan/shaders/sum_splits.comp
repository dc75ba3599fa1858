#version 460
// Adds up what multiply_tile left for each split of the depth. An invocation does four values.
#include "base.glsl"

TENSOR(0, partial); // Rows, columns, splits.
TENSOR(1, result);

void main() {
    uint rowItems = DIVIDE_UP(result.ne.x, 4);
    uint item = group * THREADS + thread;
    if (group >= GROUPS || item >= rowItems * rowsOf(result)) return;
    uint column = item / rowItems;
    uint i = item % rowItems * 4;
    vec4 sum = vec4(0);
    [[unroll]] for (uint split = 0; split < partial.ne.z; ++split) {
        sum += load4(partial, rowAt(partial, uvec3(column, split, 0)), i, 0);
    }
    store4(result, rowAt(result, rowPlace(result, column)), i, sum);
}
