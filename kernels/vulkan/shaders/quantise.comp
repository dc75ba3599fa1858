#version 460
// Quantises all activations for multiply_blocks.
#include "base.glsl"
#include "quantise.glsl"

OPTION(0, uint, INTERLEAVE);
TENSOR(0, inputs);

void main() {
    uint rowChunks = inputs.ne.x / 32;
    uint chunk = (group * THREADS + thread) / 4;
    if (group >= GROUPS || chunk >= rowChunks * rowsOf(inputs)) return;
    uint64_t row = rowAt(inputs, rowPlace(inputs, chunk / rowChunks));
    uvec4 quad = quantiseQuarter(loadQuarter(inputs, row, chunk % rowChunks, INTERLEAVE));
    if (hasQuantisedQuad) Quads(addresses[1]).at[chunk * CHUNK_QUADS + quantisedQuad] = quad;
}
