// For shaders that go through the values of `result` in order. `picks`, if present, names the row
// of the source for each row of the result; otherwise the source is read in order too.

TENSOR(2, result);
TENSOR(3, picks);

uint valueCount = result.ne.x * rowsOf(result);

uint64_t sourceRowAt(Tensor source, uint row) {
    if (picks.type == ABSENT) return rowAt(source, rowPlace(source, row));
    uvec3 place = rowPlace(result, row);
    return rowAt(source, uvec3(indexAt(picks, place), place.yz));
}

// `first` is a multiple of four.
void put4(uint first, vec4 values) {
    uint width = result.ne.x;
    if (width % 4 == 0) {
        store4(result, rowAt(result, rowPlace(result, first / width)), first % width, values);
        return;
    }
    [[unroll]] for (uint j = 0; j < 4; ++j) {
        uint i = first + j;
        if (i < valueCount)
            store(result, rowAt(result, rowPlace(result, i / width)), i % width, values[j]);
    }
}
