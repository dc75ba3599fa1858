// Reductions over the workgroup. Each may be called once.

const uint SUBGROUPS = THREADS / SUBGROUP;
shared float subgroupSums[SUBGROUPS];
shared float subgroupTops[SUBGROUPS];

float groupSum(float value) {
    value = subgroupAdd(value);
    if (gl_SubgroupInvocationID == 0) subgroupSums[gl_SubgroupID] = value;
    barrier();
    float sum = 0;
    for (uint i = gl_SubgroupInvocationID; i < SUBGROUPS; i += SUBGROUP) sum += subgroupSums[i];
    return subgroupAdd(sum);
}

float groupMax(float value) {
    value = subgroupMax(value);
    if (gl_SubgroupInvocationID == 0) subgroupTops[gl_SubgroupID] = value;
    barrier();
    for (uint i = gl_SubgroupInvocationID; i < SUBGROUPS; i += SUBGROUP)
        value = max(value, subgroupTops[i]);
    return subgroupMax(value);
}
