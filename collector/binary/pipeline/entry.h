#pragma once

#include <cstddef>
#include <cstdint>

namespace opscope {

constexpr double noModelOfProcessor = -1;

/// The cycles of one pass through the code when it repeats; 0 if it cannot be modelled.
extern "C" __attribute__((visibility("default"))) double opscopeModelCycles(const uint8_t* code,
                                                                            size_t size);

} // namespace opscope
