// What every shader starts with. Shapes, strides and types are specialisation constants, so tests
// of them cost nothing when it runs. plugin/pipeline.cpp numbers the constants in the same way.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_spirv_intrinsics : require
#ifdef MATRICES
#include "matrices.glsl"
#endif

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint THREADS = 1;
layout(constant_id = 2) const uint GROUPS = 1;
layout(constant_id = 3) const uint SUBGROUP = 1;
#define OPTION(number, type, name) layout(constant_id = 4 + number) const type name = type(1)

layout(push_constant) uniform Addresses { uint64_t addresses[8]; };

const uint ABSENT = 0, F32 = 1, F16 = 2, BF16 = 3, I32 = 4, BYTES = 5;

struct Tensor {
    uint64_t address;
    uint type;
    uint alignment; // Of every row, up to 16.
    uvec4 ne;
    uvec4 nb;
};

#define FIELD(slot, number, name) layout(constant_id = 32 + 10 * slot + number) const uint name = 1
#define TENSOR(slot, t)                                                                            \
    FIELD(slot, 0, t##Type);                                                                       \
    FIELD(slot, 1, t##Alignment);                                                                  \
    FIELD(slot, 2, t##Ne0);                                                                        \
    FIELD(slot, 3, t##Ne1);                                                                        \
    FIELD(slot, 4, t##Ne2);                                                                        \
    FIELD(slot, 5, t##Ne3);                                                                        \
    FIELD(slot, 6, t##Nb0);                                                                        \
    FIELD(slot, 7, t##Nb1);                                                                        \
    FIELD(slot, 8, t##Nb2);                                                                        \
    FIELD(slot, 9, t##Nb3);                                                                        \
    Tensor t =                                                                                     \
        Tensor(addresses[slot], t##Type, t##Alignment, uvec4(t##Ne0, t##Ne1, t##Ne2, t##Ne3),      \
               uvec4(t##Nb0, t##Nb1, t##Nb2, t##Nb3))

#define MEMORY(name, type, bytes)                                                                  \
    layout(buffer_reference, buffer_reference_align = bytes) buffer name { type at[]; }
MEMORY(Bytes, uint8_t, 1);
MEMORY(Shorts, uint16_t, 2);
MEMORY(Words, uint, 4);
MEMORY(Pairs, uvec2, 8);
MEMORY(Quads, uvec4, 16);

#define DIVIDE_UP(value, divisor) (((value) + (divisor) - 1) / (divisor))
#define INFINITY uintBitsToFloat(0x7f800000u)

// The grid has two axes only because one holds too few workgroups. It may exceed GROUPS.
uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
// Unlike gl_LocalInvocationIndex, this is sure to make neighbours of the lanes of a subgroup.
uint thread = gl_SubgroupID * SUBGROUP + gl_SubgroupInvocationID;

// The sum of the products of four signed with four unsigned bytes.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [ 6018, 6019 ],
                  id = 4452) int mixedDot(uint signedBytes, uint unsignedBytes,
                                          spirv_literal int format);
#define DOT_BYTES(signedBytes, unsignedBytes) mixedDot(signedBytes, unsignedBytes, 0)

uint rowsOf(Tensor t) { return t.ne.y * t.ne.z * t.ne.w; }
uvec3 rowPlace(Tensor t, uint row) {
    return uvec3(row % t.ne.y, row / t.ne.y % t.ne.z, row / t.ne.y / t.ne.z);
}
uint64_t rowAt(Tensor t, uvec3 place) {
    return t.address + uint64_t(place.x) * t.nb.y + uint64_t(place.y) * t.nb.z +
           uint64_t(place.z) * t.nb.w;
}
// The row of a tensor that is repeated to fill a larger one.
uint64_t repeatedRowAt(Tensor t, uvec3 place) { return rowAt(t, place % t.ne.yzw); }

uint indexAt(Tensor t, uvec3 place) {
    return Words(rowAt(t, uvec3(place.yz, 0)) + uint64_t(place.x) * t.nb.x).at[0];
}

float load(Tensor t, uint64_t row, uint i) {
    uint64_t at = row + uint64_t(i) * t.nb.x;
    if (t.type == F32) return uintBitsToFloat(Words(at).at[0]);
    if (t.type == F16) return unpackHalf2x16(uint(Shorts(at).at[0])).x;
    if (t.type == BF16) return uintBitsToFloat(uint(Shorts(at).at[0]) << 16);
    if (t.type == I32) return float(int(Words(at).at[0]));
    return float(uint(Bytes(at).at[0]));
}

uint toBf16(float value) {
    uint bits = floatBitsToUint(value);
    return (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
}

void store(Tensor t, uint64_t row, uint i, float value) {
    uint64_t at = row + uint64_t(i) * t.nb.x;
    if (t.type == F32) Words(at).at[0] = floatBitsToUint(value);
    else if (t.type == F16) Shorts(at).at[0] = uint16_t(packHalf2x16(vec2(value, 0)));
    else if (t.type == BF16) Shorts(at).at[0] = uint16_t(toBf16(value));
    else if (t.type == I32) Words(at).at[0] = uint(int(value));
    else Bytes(at).at[0] = uint8_t(uint(value));
}

// Whether `count` values from any multiple of `count` on are one aligned piece of memory.
bool isWide(Tensor t, uint count) {
    return t.type <= BF16 && t.nb.x == (t.type == F32 ? 4u : 2u) && t.ne.x % count == 0 &&
           t.alignment >= count * t.nb.x;
}

vec4 fromShorts(Tensor t, uvec2 pair) {
    return t.type == F16 ? vec4(unpackHalf2x16(pair.x), unpackHalf2x16(pair.y))
                         : uintBitsToFloat(uvec4(pair << 16, pair & 0xffff0000u).xzyw);
}
uvec2 toHalves(vec4 values) { return uvec2(packHalf2x16(values.xy), packHalf2x16(values.zw)); }

// Four values from a multiple of four within the row. Those past its end are `fill`.
vec4 load4(Tensor t, uint64_t row, uint i, float fill) {
    if (isWide(t, 4)) {
        return t.type == F32 ? uintBitsToFloat(Quads(row).at[i / 4])
                             : fromShorts(t, Pairs(row).at[i / 4]);
    }
    vec4 values = vec4(fill);
    [[unroll]] for (uint j = 0; j < 4; ++j) {
        if (t.ne.x % 4 == 0 || i + j < t.ne.x) values[j] = load(t, row, i + j);
    }
    return values;
}

// Eight values from a multiple of eight within the row, with zeros past its end.
mat2x4 load8(Tensor t, uint64_t row, uint i) {
    if (isWide(t, 8)) {
        uvec4 shorts = Quads(row).at[i / 8];
        return mat2x4(fromShorts(t, shorts.xy), fromShorts(t, shorts.zw));
    }
    vec4 second = vec4(0);
    if (t.ne.x % 8 == 0 || i + 4 < t.ne.x) second = load4(t, row, i + 4, 0);
    return mat2x4(load4(t, row, i, 0), second);
}

void store4(Tensor t, uint64_t row, uint i, vec4 values) {
    if (isWide(t, 4) && t.type == F32) {
        Quads(row).at[i / 4] = floatBitsToUint(values);
    } else if (isWide(t, 4) && t.type == F16) {
        Pairs(row).at[i / 4] = toHalves(values);
    } else {
        [[unroll]] for (uint j = 0; j < 4; ++j) {
            if (t.ne.x % 4 == 0 || i + j < t.ne.x) store(t, row, i + j, values[j]);
        }
    }
}

// The place in its chunk of the value that byte `byte` of quad `quad` of the codes stands for.
uint valueIndex(uint interleave, uint quad, uint byte) {
    return quad / interleave * 4 * interleave + quad % interleave + byte * interleave;
}
