#version 460
// Weights of a plain type times a few columns, in f32.
#include "base.glsl"
#include "product.glsl"
#include "vector.glsl"

const uint STEPS = DIVIDE_UP(weightsNe0, 8 * SLICES);
// Loads are issued for several steps at once, so that enough of them are under way.
const uint BATCH = EACH >= 4 ? 1 : 4 / EACH;

void main() {
    if (group >= GROUPS) return;
    uint64_t matrix = matrixOf(firstColumn);
    clearSums();
    [[dont_unroll]] for (uint first = 0; first < STEPS; first += BATCH) {
        mat2x4 values[BATCH * EACH];
        [[unroll]] for (uint j = 0; j < BATCH * EACH; ++j) {
            uint i = min(((first + j / EACH) * SLICES + slice) * 8, (weights.ne.x - 1) / 8 * 8);
            uint row = min(firstRow + ownRow + j % EACH, weights.ne.y - 1);
            values[j] = load8(weights, matrix + uint64_t(row) * weights.nb.y, i);
        }
        [[unroll]] for (uint ahead = 0; ahead < BATCH; ++ahead) {
            uint i = ((first + ahead) * SLICES + slice) * 8;
            bool isInRow = weights.ne.x % (8 * SLICES * BATCH) == 0 || i < weights.ne.x;
            [[unroll]] for (uint column = 0; column < COLUMNS; ++column) {
                mat2x4 x = load8(inputs, inputAt(firstColumn + column), isInRow ? i : 0);
                [[unroll]] for (uint row = 0; row < EACH; ++row) {
                    mat2x4 w = values[ahead * EACH + row];
                    sums[column * EACH + row] += isInRow ? dot(w[0], x[0]) + dot(w[1], x[1]) : 0;
                }
            }
        }
    }
    putSums();
}
