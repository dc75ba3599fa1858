#version 460
// The probes for a device's ceilings. plugin/ops/peaks.cpp counts their work.
#include "base.glsl"

const uint READ = 0, FLOATS = 1, INTEGERS = 2;
OPTION(0, uint, PROBE);
OPTION(1, uint, STEPS);
OPTION(2, uint, CHAINS); // Independent operations in a step.
TENSOR(0, memory);       // Rows of one quad for each invocation of a workgroup.

// Depends on all the work, and is written in a case that the compiler cannot rule out.
void keep(uint value) {
    if (value == 0x9e3779b9u) Words(memory.address).at[0] = value;
}

#ifdef MATRICES

shared float sink[256];

void main() {
    float seed = float(Words(memory.address).at[0] & 3u);
    Left left = Left(seed + 0.37);
    Right right = Right(seed - 0.61);
    Sums sums[CHAINS];
    [[unroll]] for (uint i = 0; i < CHAINS; ++i)
        sums[i] = Sums(float(i));
    for (uint at = 0; at < STEPS; ++at) {
        [[unroll]] for (uint i = 0; i < CHAINS; ++i)
            sums[i] = multiplyAdd(left, right, sums[i]);
    }
    [[unroll]] for (uint i = 1; i < CHAINS; ++i)
        sums[0] += sums[i];
    storeMatrix(sums[0], sink, 0, 16, BY_ROWS);
    barrier();
    keep(floatBitsToUint(sink[thread % 256]));
}

#else

void main() {
    if (group >= GROUPS) return;
    uint seed = PROBE == READ ? 0 : Words(memory.address).at[thread] + thread;
    uint values[CHAINS];
    [[unroll]] for (uint i = 0; i < CHAINS; ++i)
        values[i] = 0x3f800000u + seed + i;
    float factor = uintBitsToFloat(0x3f000000u + seed);
    for (uint at = 0; at < STEPS; ++at) {
        [[unroll]] for (uint i = 0; i < CHAINS; ++i) {
            if (PROBE == READ) {
                uint row = ((group * STEPS + at) * CHAINS + i) % memory.ne.y;
                uvec4 quad = Quads(rowAt(memory, uvec3(row, 0, 0))).at[thread];
                values[i] ^= quad.x ^ quad.y ^ quad.z ^ quad.w;
            } else if (PROBE == FLOATS) {
                values[i] = floatBitsToUint(fma(uintBitsToFloat(values[i]), factor, 0.5));
            } else {
                values[i] += uint(DOT_BYTES(values[i], seed));
            }
        }
    }
    [[unroll]] for (uint i = 1; i < CHAINS; ++i)
        values[0] += values[i];
    keep(values[0]);
}

#endif
