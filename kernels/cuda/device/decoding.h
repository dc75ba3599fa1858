#pragma once

// Kernels that read tensors of any type and layout where they lie. They use no tensor cores.

#include "kernels/cuda/device/columns.h"

#include <string_view>

namespace opscope::cuda {

/// Row r of the result is row r of the source, or with `picks` the row that GET_ROWS names.
struct CopyArgs {
    OctetGrid grid;
    View to, from, picks;
};

constexpr int kPortableColumns = 4;
constexpr int kPortableRows = 8;

/// A warp for each row of each group, and kPortableRows warps to a block. The result is f32.
struct PortableArgs {
    View weights;
    Columns columns;
    Divisor blocksPerGroup;
};

struct DecodingKernels {
    Kernel<CopyArgs> copy;
    Kernel<PortableArgs> product;
};

/// Any name that is not a block format's gives the kernels for plain types.
DecodingKernels decodingKernels(std::string_view type);

} // namespace opscope::cuda
