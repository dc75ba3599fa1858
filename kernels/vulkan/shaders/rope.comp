#version 460
// ROPE. An invocation turns one pair, or copies two of the values that stay as they are.
#include "base.glsl"

OPTION(0, uint, FIRST);
OPTION(1, uint, NEIGHBOURS);
OPTION(2, float, MAGNITUDE);
TENSOR(0, source);
TENSOR(1, result);
TENSOR(2, positions);
TENSOR(3, factors);
TENSOR(4, frequencies); // For each pair, in whole turns per position.
TENSOR(5, axes);        // For each pair, which of a token's positions it takes.

void main() {
    uint rowItems = DIVIDE_UP(result.ne.x, 2);
    uint item = group * THREADS + thread;
    if (group >= GROUPS || item >= rowItems * rowsOf(result)) return;
    uvec3 place = rowPlace(result, item / rowItems);
    uint64_t from = rowAt(source, place);
    uint64_t to = rowAt(result, place);
    uint pairs = frequencies.ne.x;
    uint pair = item % rowItems;
    if (pair >= pairs) {
        [[unroll]] for (uint j = 0; j < 2; ++j) {
            uint i = 2 * (pair - pairs) + j;
            i += i < FIRST ? 0 : 2 * pairs;
            if (i < result.ne.x) store(result, to, i, load(source, from, i));
        }
        return;
    }
    uint axis = indexAt(axes, uvec3(pair, 0, 0));
    float turns = load(positions, positions.address, axis * source.ne.z + place.y) *
                  load(frequencies, frequencies.address, pair);
    if (factors.type != ABSENT) turns /= load(factors, factors.address, pair);
    // Vulkan vouches for sin and cos only within half a turn.
    float angle = (turns - round(turns)) * 6.283185307;
    vec2 turn = vec2(cos(angle), sin(angle)) * MAGNITUDE;
    uvec2 at =
        FIRST + (NEIGHBOURS != 0 ? uvec2(2 * pair, 2 * pair + 1) : uvec2(pair, pairs + pair));
    vec2 x = vec2(load(source, from, at.x), load(source, from, at.y));
    store(result, to, at.x, x.x * turn.x - x.y * turn.y);
    store(result, to, at.y, x.x * turn.y + x.y * turn.x);
}
