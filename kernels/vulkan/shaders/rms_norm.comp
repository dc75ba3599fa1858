#version 460
// RMS_NORM. A workgroup does one row.
#include "base.glsl"
#include "reduce.glsl"

OPTION(0, float, EPSILON);
TENSOR(0, source);
TENSOR(1, result);
TENSOR(2, weights); // The result is multiplied by these, if they are present.

void main() {
    if (group >= GROUPS) return;
    uvec3 place = rowPlace(result, group);
    uint64_t row = rowAt(source, place);
    float squares = 0;
    for (uint i = 4 * thread; i < source.ne.x; i += 4 * THREADS) {
        vec4 x = load4(source, row, i, 0);
        squares += dot(x, x);
    }
    float factor = inversesqrt(groupSum(squares) / source.ne.x + EPSILON);
    for (uint i = 4 * thread; i < source.ne.x; i += 4 * THREADS) {
        vec4 normed = load4(source, row, i, 0) * factor;
        if (weights.type != ABSENT) normed *= load4(weights, repeatedRowAt(weights, place), i, 0);
        store4(result, rowAt(result, place), i, normed);
    }
}
