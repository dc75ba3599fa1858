#include "kernels/cuda/ops/product.h"

#include "kernels/cuda/device/decoding.h"

namespace opscope::cuda {
namespace {

/// Up to here, reading the blocks again for every 16 columns beats decoding them to memory.
constexpr int64_t kMostStreamedColumns = 96;

void addPortableProduct(const Product& product) {
    Program& program = product.program;
    const Operand inputs =
        product.inputs.isFloat() ? product.inputs : converted(program, product.inputs, "f32");
    const int64_t blocks = divideUp(product.out.ne[0], kPortableRows);
    program.add(
        decodingKernels(product.weights.type->name).product,
        {{blocks * product.mostGroups(kPortableColumns), 1, 1}, kPortableRows * kWarpLanes},
        {product.weights.view(), product.addColumns(inputs, kPortableColumns), Divisor(blocks)});
}

} // namespace

Product::Product(Program& target, const OpscopeTensor& op, int inputSlot, int expertSlot)
    : program(target), weightTensor(*sourceOf(target.job(), op, 0)), weights(target.source(op, 0)),
      inputs(target.source(op, inputSlot)), out(target.operand(op)),
      experts(target.optionalSource(op, expertSlot)) {
    requireSupport(!experts || experts->is("i32"), "indices must be i32");
    requireSupport(out.isContiguous(), "the result must be contiguous");
    asCount(out.rows());
}

int64_t Product::typicalColumns() const {
    return experts ? divideUp(out.rows(), weights.ne[2]) : out.ne[1];
}

int64_t Product::mostGroups(int64_t width) const {
    if (isRouted()) {
        // Each expert's last group may be a single column.
        const int64_t used = std::min(weights.ne[2], out.rows());
        return used + (out.rows() - used) / width;
    }
    return experts ? out.rows() : divideUp(out.ne[1], width) * out.ne[2] * out.ne[3];
}

int64_t Product::typicalGroups(int64_t width) const {
    return std::min(mostGroups(width),
                    experts ? weights.ne[2] * divideUp(typicalColumns(), width) : INT64_MAX);
}

Columns Product::addColumns(const Operand& staged, int width) const {
    Columns columns{.inputs = staged.view(), .out = out.view(), .width = width};
    if (!experts) {
        columns.groupsPerBatch = Divisor(divideUp(out.ne[1], width));
        columns.repeats2 = Divisor(out.ne[2] / weights.ne[2]);
        columns.repeats3 = Divisor(out.ne[3] / weights.ne[3]);
        return columns;
    }
    columns.experts = experts->view();
    if (isRouted()) {
        const int groups = asCount(mostGroups(width));
        columns.routedGroups = reinterpret_cast<ColumnGroup*>(
            program.scratch("i8", {sizeof(ColumnGroup), groups, 1, 1}).data);
        columns.routedOrder =
            reinterpret_cast<int*>(program.scratch("i32", {out.rows(), 1, 1, 1}).data);
        program.add(routingKernel(), {.threads = 1024, .sharedBytes = 8 * weights.ne[2]},
                    {columns, asCount(out.rows()), asCount(weights.ne[2]), groups});
    }
    return columns;
}

void Product::addSliced(int64_t slices,
                        const std::function<void(const View& parts)>& addSlices) const {
    const Operand flat = out.flattened();
    if (slices == 1) {
        addSlices(flat.view());
        return;
    }
    const View parts =
        program.scratch("f32", {roundUp(flat.ne[0], 8), flat.ne[1], slices, 1}).view();
    addSlices(parts);
    const OctetGrid grid = flat.octets();
    program.add(sliceSumKernel(), Grid::ofThreads(grid.count),
                {grid, flat.view(), parts, asCount(slices)});
}

void addProduct(Program& program, const OpscopeTensor& op) {
    const Product product(program, op, 1, 2);
    requireSupport(!product.weights.type->isInteger && !product.inputs.type->isInteger,
                   "the operands must not be integers");
    requireSupport(product.out.is("f32"), "the result must be f32");
    const bool isQuantised = product.weights.type->isQuantised();
    auto variants = isQuantised ? streamedVariants(product) : std::vector<Variant>{};
    if (!product.experts) {
        const bool isBest = product.typicalColumns() > kMostStreamedColumns;
        variants.insert(isBest ? variants.begin() : variants.end(),
                        {"cublas", [&] { addBlasProduct(product); }});
    }
    variants.push_back({"portable", [&] { addPortableProduct(product); }});
    program.choose(variants);
}

} // namespace opscope::cuda
