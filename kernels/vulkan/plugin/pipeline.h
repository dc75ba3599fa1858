#pragma once

#include "kernels/vulkan/plugin/device.h"
#include "kernels/vulkan/plugin/operand.h"

namespace opscope::vulkan {

/// One run of a shader.
struct Dispatch {
    std::string shader;
    int64_t threads = 0; ///< Of a workgroup: a whole number of subgroups.
    int64_t groups = 0;
    std::vector<int64_t> options; ///< By their numbers in the shader; see bitsOf().
    std::vector<Operand> operands;
};

/// For an option that is a float.
inline int64_t bitsOf(double value) {
    return __builtin_bit_cast(uint32_t, static_cast<float>(value));
}

/// A shader that is compiled for one dispatch.
class Pipeline {
public:
    Pipeline(const Device& device, Dispatch dispatch);

    const Dispatch& dispatch() const { return m_dispatch; }
    void record(VkCommandBuffer commands, int copy) const;
    /// What the driver says of the compiled code, by name. Empty where it says nothing.
    std::vector<std::pair<std::string, std::string>> statistics() const;

private:
    const Device& m_device;
    Dispatch m_dispatch;
    Owned<VkPipeline> m_pipeline;
};

} // namespace opscope::vulkan
