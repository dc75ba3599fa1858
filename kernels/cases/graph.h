#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace opscope {

using Shape = std::array<int64_t, 4>;
using Strides = std::array<uint64_t, 4>;

struct Param {
    std::string name;
    std::vector<double> values;
};

/// How an input gets its values. Block formats ignore it and get random valid blocks.
struct Fill {
    enum class Kind {
        Uniform,  ///< In [low, high); whole numbers for an integer type.
        Distinct, ///< As Uniform, with no value twice in one row.
        Whole,    ///< As Uniform, with whole numbers in any type, so that values tie.
        Mask, ///< As Uniform, with some blocks of zero and of minus infinity; never a whole row.
        Hadamard,        ///< Sylvester's Hadamard matrix, scaled to be orthonormal.
        LowerTriangular, ///< Square matrices that are well conditioned.
        Rising,          ///< Each row counts up from `low`, as positions and cache slots do.
        Causal,          ///< Row r is zero up to column `low` + r, and minus infinity after it.
    };
    Kind kind = Kind::Uniform;
    double low = -1;
    double high = 1;
};

/// The owning form of OpscopeTensor, whose comments apply.
struct Tensor {
    std::string op; ///< Empty for an input.
    std::string type;
    Shape ne{1, 1, 1, 1};
    Strides nb{};
    std::vector<int32_t> sources;
    std::vector<Param> params;
    int32_t viewOf = -1; ///< Set for views and for ops that work in place; never itself a view.
    uint64_t viewOffset = 0;
    uint64_t bytes = 0; ///< From the first byte of the first element to the last of the last.
    bool isWeight = false;
    Fill fill;
    bool hasUnorderedRows = false; ///< The values of a row may come in any order.

    bool isInput() const { return op.empty(); }
    /// Whether the op only relabels memory.
    bool isView() const {
        return op == "VIEW" || op == "PERMUTE" || op == "TRANSPOSE" || op == "RESHAPE";
    }
    int64_t elements() const { return ne[0] * ne[1] * ne[2] * ne[3]; }
};

/// What a case means. The reference and every plugin take this, never the case's text.
struct Graph {
    std::vector<Tensor> tensors; ///< In order of evaluation. The last one is the output.
    std::optional<double> flop;  ///< Unknown for ops that are rated in bytes.
    double bytes = 0;            ///< The least memory traffic of one evaluation.
    double maxNmse = 1e-7;       ///< A larger error is a wrong result.

    const Tensor& output() const { return tensors.back(); }
};

} // namespace opscope
