#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace opscope::vulkan {

/// The SPIR-V of a shader that shaders/Shaders.cmake names.
std::span<const uint32_t> shaderCode(const std::string& name);

} // namespace opscope::vulkan
