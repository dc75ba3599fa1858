#version 460
// Lists the columns of MUL_MAT_ID that go to each expert: their count, and then their numbers.
// A workgroup does one expert.
#include "base.glsl"

TENSOR(0, experts);

shared uint count;

void main() {
    if (group >= GROUPS) return;
    uint columns = experts.ne.x * experts.ne.y;
    Words list = Words(addresses[1] + uint64_t(group) * (columns + 1) * 4);
    if (thread == 0) count = 0;
    barrier();
    for (uint column = thread; column < columns; column += THREADS) {
        if (indexAt(experts, uvec3(column % experts.ne.x, column / experts.ne.x, 0)) == group) {
            list.at[1 + atomicAdd(count, 1)] = column;
        }
    }
    barrier();
    if (thread == 0) list.at[0] = count;
}
