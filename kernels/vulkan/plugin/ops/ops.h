#pragma once

// Each add function adds the dispatches that compute one tensor of the job.

#include "kernels/vulkan/plugin/builder.h"

namespace opscope::vulkan {

bool isElementOp(std::string_view op);
void addElementOp(Builder& builder, const OpscopeTensor& tensor);
void addMove(Builder& builder, const OpscopeTensor& tensor);
/// `scaling` is null, or what scalingOf() gives, which is then done as well.
void addRmsNorm(Builder& builder, const OpscopeTensor& tensor, const OpscopeTensor* scaling);
void addSoftMax(Builder& builder, const OpscopeTensor& tensor);
void addRope(Builder& builder, const OpscopeTensor& tensor);
void addProduct(Builder& builder, const OpscopeTensor& tensor);
void addAttention(Builder& builder, const OpscopeTensor& tensor);
/// Returns the probe's work.
int64_t addPeak(Builder& builder, const OpscopeTensor& tensor);

// What several ops are made of.

/// Returns `operand`, which must be absent or of a floating-point type.
Operand ofFloats(const Operand& operand);
/// `operand` itself unless it is quantised, and otherwise a decoded copy of this type.
Operand decoded(Builder& builder, const Operand& operand, std::string_view type);
/// What the shaders for the format of `blocks` take as their second address.
Operand tablesFor(Builder& builder, const Operand& blocks);
/// Its parameters, its mask and its sinks are those of `tensor`.
void addSoftMax(Builder& builder, const OpscopeTensor& tensor, int maskSlot, const Operand& logits,
                const Operand& result);

} // namespace opscope::vulkan
