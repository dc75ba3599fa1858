#version 460
// Activations as f16 for multiply_tile, in rows that are padded to its depth of 64. An invocation
// writes eight.
#include "base.glsl"

OPTION(0, uint, INTERLEAVE); // Of the weights' format; 0 for a plain type.
TENSOR(0, inputs);

void main() {
    uint rowPieces = DIVIDE_UP(inputs.ne.x, 64) * 8;
    uint piece = group * THREADS + thread;
    if (group >= GROUPS || piece >= rowPieces * rowsOf(inputs)) return;
    uint64_t row = rowAt(inputs, rowPlace(inputs, piece / rowPieces));
    uint first = piece % rowPieces * 8;
    mat2x4 x = mat2x4(vec4(0), vec4(0));
    if (first < inputs.ne.x && INTERLEAVE <= 1) {
        x = load8(inputs, row, first);
    } else if (first < inputs.ne.x) {
        [[unroll]] for (uint i = 0; i < 8; ++i) {
            x[i / 4][i % 4] =
                load(inputs, row,
                     first / 32 * 32 + valueIndex(max(INTERLEAVE, 1), (first % 32 + i) / 4, i % 4));
        }
    }
    // Codes become halves two at a time: the even bytes of a word, and then the odd ones.
    if (INTERLEAVE != 0) x = mat2x4(x[0].xzyw, x[1].xzyw);
    Quads(addresses[1]).at[piece] = uvec4(toHalves(x[0]), toHalves(x[1]));
}
