#pragma once

// What the ways to multiply share.

#include "kernels/cuda/device/columns.h"
#include "kernels/cuda/ops/ops.h"

namespace opscope::cuda {

struct Product {
    Product(Program& target, const OpscopeTensor& op, int inputSlot, int expertSlot);

    /// How many columns a matrix that is used at all has, on average.
    int64_t typicalColumns() const;
    /// How many it can have.
    int64_t mostColumns() const { return out.ne[experts ? 2 : 1]; }
    /// How many groups of at most `width` columns there can be, and how many there usually are.
    int64_t mostGroups(int64_t width) const;
    int64_t typicalGroups(int64_t width) const;
    /// Adds the routing, where there is any. `staged` holds the values of `inputs`.
    Columns addColumns(const Operand& staged, int width) const;
    /// Whether a kernel can find and read its weights before the previous one has ended.
    bool canReadEarly(bool areConstant) const { return areConstant && !experts; }
    /// Calls `addSlices` with the place for each slice's part of each column, and adds those up.
    void addSliced(int64_t slices, const std::function<void(const View& parts)>& addSlices) const;

    Program& program;
    const OpscopeTensor& weightTensor;
    Operand weights;
    Operand inputs;
    Operand out;
    std::optional<Operand> experts;

private:
    /// One token has no two columns for the same expert, so sorting them would gain nothing.
    bool isRouted() const { return experts && out.ne[2] > 1; }
};

/// For block formats. The first is the usual best.
std::vector<Variant> streamedVariants(const Product& product);
/// Decodes block formats to f16 first. Not for experts.
void addBlasProduct(const Product& product);

} // namespace opscope::cuda
