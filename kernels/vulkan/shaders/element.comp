#version 460
// Ops on each value, or on each pair of values. An invocation does four.
#include "base.glsl"

// In the order of plugin/ops/elements.cpp.
const uint ADD = 0, SUB = 1, MUL = 2, DIV = 3, SCALE = 4, SWIGLU_OAI = 5, RELU = 6, SIGMOID = 7,
           SILU = 8, GELU = 9, GELU_ERF = 10, GELU_QUICK = 11;
OPTION(0, uint, OP);
OPTION(1, float, FIRST);
OPTION(2, float, SECOND);
TENSOR(0, left);
TENSOR(1, right); // An activation is multiplied by this, if it is present.
TENSOR(2, result);

vec4 sigmoid(vec4 x) { return 1 / (1 + exp(min(-x, 80))); }

// The normal distribution function, by formula 7.1.26 of Abramowitz and Stegun.
vec4 normalBelow(vec4 x) {
    vec4 t = 1 / (1 + abs(x) * (0.3275911 / sqrt(2.0)));
    vec4 series =
        0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)));
    vec4 tail = 0.5 * t * exp(-0.5 * x * x) * series;
    return mix(1 - tail, tail, lessThan(x, vec4(0)));
}

vec4 activation(vec4 x) {
    if (OP == RELU) return max(x, 0);
    if (OP == SIGMOID) return sigmoid(x);
    if (OP == SILU) return x * sigmoid(x);
    if (OP == GELU) return x * sigmoid(1.5957691216 * x * (1 + 0.044715 * x * x));
    if (OP == GELU_ERF) return x * normalBelow(x);
    return x * sigmoid(1.702 * x);
}

vec4 apply(vec4 x, vec4 y) {
    if (OP == ADD) return x + y;
    if (OP == SUB) return x - y;
    if (OP == MUL) return x * y;
    if (OP == DIV) return x / y;
    if (OP == SCALE) return x * FIRST + SECOND;
    if (OP == SWIGLU_OAI) {
        vec4 capped = min(x, SECOND);
        return capped * sigmoid(FIRST * capped) * (clamp(y, -SECOND, SECOND) + 1);
    }
    return activation(x) * y;
}

void main() {
    uint rowItems = DIVIDE_UP(result.ne.x, 4);
    uint item = group * THREADS + thread;
    if (group >= GROUPS || item >= rowItems * rowsOf(result)) return;
    uvec3 place = rowPlace(result, item / rowItems);
    uint i = item % rowItems * 4;
    vec4 y = vec4(1);
    if (right.type != ABSENT) {
        uint64_t row = repeatedRowAt(right, place);
        if (right.ne.x % 4 == 0) {
            y = load4(right, row, i % right.ne.x, 1);
        } else {
            [[unroll]] for (uint j = 0; j < 4; ++j)
                y[j] = load(right, row, (i + j) % right.ne.x);
        }
    }
    store4(result, rowAt(result, place), i, apply(load4(left, rowAt(left, place), i, 0), y));
}
