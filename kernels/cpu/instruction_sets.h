#pragma once

#include "kernels/cpu/kernels.h"

#include <string>

namespace opscope::cpu {

struct InstructionSet {
    std::string_view name;
    const char* features; ///< As ggml names them, with spaces between.
    bool isAvailable = false;
    Kernels (*kernels)() = nullptr;
};

/// The best that this processor has, but none after `cap` unless that is empty.
/// Throws a Refusal for an unknown name.
InstructionSet chooseInstructionSet(std::string_view cap);

/// "CPU" where the system does not say.
std::string processorName();

} // namespace opscope::cpu
