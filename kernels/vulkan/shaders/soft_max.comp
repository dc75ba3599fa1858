#version 460
// SOFT_MAX. A workgroup does one row, which it reads twice.
#include "base.glsl"
#include "reduce.glsl"

OPTION(0, float, SCALE);
OPTION(1, float, CAP); // 0 for none.
TENSOR(0, source);
TENSOR(1, result);
TENSOR(2, mask);
TENSOR(3, sinks);
TENSOR(4, slopes); // The factor on the mask, for each head.

// Stands for minus infinity, which cannot be subtracted from itself.
const float LOWEST = -3e38;

vec4 logitsAt(uvec3 place, uint i) {
    vec4 logits = load4(source, rowAt(source, place), i, 0) * SCALE;
    if (CAP != 0) logits = CAP * (1 - 2 / (1 + exp(min(2 * logits / CAP, 80))));
    if (mask.type != ABSENT) {
        float slope = slopes.type == ABSENT ? 1 : load(slopes, slopes.address, place.y);
        logits += slope * load4(mask, repeatedRowAt(mask, place), i, 0);
    }
    return mix(vec4(-INFINITY), logits, lessThan(i + uvec4(0, 1, 2, 3), source.ne.xxxx));
}

void main() {
    if (group >= GROUPS) return;
    uvec3 place = rowPlace(result, group);
    float top = LOWEST;
    float total = 0;
    if (sinks.type != ABSENT && thread == 0) {
        top = load(sinks, sinks.address, place.y);
        total = 1;
    }
    for (uint i = 4 * thread; i < source.ne.x; i += 4 * THREADS) {
        vec4 logits = logitsAt(place, i);
        float newTop = max(max(max(logits.x, logits.y), max(logits.z, logits.w)), top);
        total = total * exp(top - newTop) + dot(exp(logits - newTop), vec4(1));
        top = newTop;
    }
    float rowTop = groupMax(top);
    total = groupSum(total * exp(top - rowTop));
    float factor = total > 0 ? 1 / total : 0;
    for (uint i = 4 * thread; i < source.ne.x; i += 4 * THREADS) {
        store4(result, rowAt(result, place), i, exp(logitsAt(place, i) - rowTop) * factor);
    }
}
