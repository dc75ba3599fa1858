#version 460
// CPY, CONT, DUP and GET_ROWS of plain types. An invocation moves four values.
#include "base.glsl"
#include "moves.glsl"

TENSOR(0, source);

void main() {
    uint first = 4 * (group * THREADS + thread);
    if (group >= GROUPS || first >= valueCount) return;
    uint width = source.ne.x;
    vec4 values;
    if (width % 4 == 0) {
        values = load4(source, sourceRowAt(source, first / width), first % width, 0);
    } else {
        [[unroll]] for (uint j = 0; j < 4; ++j) {
            uint i = min(first + j, valueCount - 1);
            values[j] = load(source, sourceRowAt(source, i / width), i % width);
        }
    }
    put4(first, values);
}
