#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/vector/simd.h"

namespace opscope::cpu::OPSCOPE_ISA {

/// A product's tile of accumulators is this many vectors tall.
constexpr int kTileVectors = kRegisters / 8;
constexpr int64_t kTileRows = int64_t{kTileVectors} * kLanes;
constexpr int64_t kProductRows = int64_t{16} * kLanes;
/// A tile's rows, unpacked to bytes over this length, fill about half of the first-level cache.
constexpr int64_t kChunkValues = kLanes == 16 ? 256 : 1024;
/// The length over which plain weights are transposed at a time.
constexpr int64_t kPanelDepth = 256;
constexpr size_t kProductScratch = kProductRows * kPanelDepth * sizeof(float);

std::span<const TypeKernels> plainTypes();
std::span<const TypeKernels> blockFormats();

} // namespace opscope::cpu::OPSCOPE_ISA
