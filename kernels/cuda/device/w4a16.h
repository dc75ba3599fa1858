#pragma once

// 4-bit weights times 16-bit activations. The weights are the tensor cores' first operand, which
// can come from registers, so that a few columns waste no more than a tile of 8.
//
// A record is what one warp needs for one step: 16 rows by 128 values. It has, for each half of the
// step and each lane, four words of eight codes, one for each product; then, for each group of the
// step and each row, a word with the scale and the zero point. The records of a step are adjacent.

#include "kernels/cuda/device/columns.h"

namespace opscope::cuda {

constexpr int kRecordRows = 16;
constexpr int kRecordDepth = 128;
constexpr int kRecordCodeWords = kRecordRows * kRecordDepth / 8;
constexpr int kMostW4a16Warps = 16;

constexpr int recordBytes(int groupsPerStep) {
    return 4 * (kRecordCodeWords + groupsPerStep * kRecordRows);
}

struct RecordPlace {
    int row, depth;
};

/// The weight in a nibble of a word of codes. Nibbles i and i + 4 make register i of an operand,
/// whose rows g and g + 8 stand for rows 2g and 2g + 1, so that a lane's results are neighbours.
constexpr RecordPlace placeOfNibble(int word, int nibble) {
    const int lane = word / 4 % kWarpLanes;
    const int product = word / (4 * kWarpLanes) * 4 + word % 4;
    return {lane / 4 * 2 + nibble % 2,
            16 * product + lane % 4 * 2 + nibble / 2 % 2 * 8 + nibble / 4};
}

constexpr int w4a16Stages(int columns) { return columns <= 32 ? 6 : 4; }

/// Includes room to align the panels.
constexpr int w4a16SharedBytes(int columns, int warps, int groupsPerStep) {
    return 1024 +
           w4a16Stages(columns) * (columns * kRecordDepth * 2 + warps * recordBytes(groupsPerStep));
}

/// A block takes a record for each warp, for one group of columns and one slice of the steps.
struct W4a16Args {
    View records;    ///< Words of a record, by records of a step, by steps, by matrices.
    Columns columns; ///< Its inputs are vectors.
    View parts;      ///< Where column and slice go: the result itself, if there is one slice.
    Divisor blocksPerGroup;
    int stepsPerBlock;
    bool readsEarly;
};

/// For 8, 16, 32, 64 or 128 columns, 8 or 16 warps, and 1, 2 or 4 groups.
Kernel<W4a16Args> w4a16Kernel(Scalar type, int columns, int warps, int groupsPerStep);

/// A thread for each word of the records. Rows beyond the weights get a scale of zero.
struct W4a16PackArgs {
    View records, codes, scales, zeros;
    int groupValues, groupsPerStep, words;
};
Kernel<W4a16PackArgs> w4a16PackKernel();

} // namespace opscope::cuda
