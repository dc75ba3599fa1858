// The shaders are part of the library, so that the hash which identifies a build covers them.

#include "kernels/vulkan/plugin/shaders.h"

#include <map>

#define SHADER(name)                                                                               \
    asm(".pushsection .rodata\n.balign 4\n"                                                        \
        "spirv_" #name ": .incbin \"" OPSCOPE_SPIRV "/" #name ".spv\"\n"                           \
        "spirv_end_" #name ":\n.popsection");                                                      \
    extern "C" [[gnu::visibility("hidden")]] const uint32_t spirv_##name[], spirv_end_##name[];
#include "shaders.inc"
#undef SHADER

namespace opscope::vulkan {

std::span<const uint32_t> shaderCode(const std::string& name) {
    static const std::map<std::string_view, std::span<const uint32_t>> all{
#define SHADER(name) {#name, {spirv_##name, spirv_end_##name}},
#include "shaders.inc"
    };
    return all.at(name);
}

} // namespace opscope::vulkan
