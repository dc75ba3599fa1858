// The operands of MUL_MAT and, with `experts`, of MUL_MAT_ID. A column is a row of the result,
// numbered through all its axes.

TENSOR(0, weights);
TENSOR(2, inputs);
TENSOR(3, result);
TENSOR(4, experts);

// The columns that are sure to share a matrix of weights, and are numbered in a run.
uint batchColumns = experts.type == ABSENT ? result.ne.y : 1;

uint inputRowOf(uint column) {
    uvec3 place = rowPlace(result, column) % inputs.ne.yzw;
    return place.x + inputs.ne.y * (place.y + inputs.ne.z * place.z);
}

uint64_t inputAt(uint column) { return repeatedRowAt(inputs, rowPlace(result, column)); }

uint64_t matrixOf(uint column) {
    uvec3 place = rowPlace(result, column);
    if (experts.type != ABSENT) return rowAt(weights, uvec3(0, indexAt(experts, place), 0));
    return rowAt(weights, uvec3(0, place.yz / (result.ne.zw / weights.ne.zw)));
}

void put(uint column, uint row, float value) {
    store(result, rowAt(result, rowPlace(result, column)), row, value);
}
