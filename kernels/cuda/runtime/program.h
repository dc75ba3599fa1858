#pragma once

#include "kernels/cuda/runtime/device.h"
#include "kernels/cuda/runtime/operand.h"
#include "kernels/plugin/tensor_access.h"

#include <functional>
#include <optional>
#include <vector>

namespace opscope::cuda {

struct Grid {
    std::array<int64_t, 3> blocks{1, 1, 1};
    int64_t threads = 0;
    int64_t sharedBytes = 0;
    std::array<int64_t, 2> layers{1, 1}; ///< A block's size along y and z.

    /// At least `count` threads, in a line.
    static Grid ofThreads(int64_t count);
};

/// One way to run an op.
struct Variant {
    std::string name;
    std::function<void()> add;
};

/// A job's tensors on the device, and the launches that make one evaluation of its graph.
class Program {
public:
    /// Puts launches into the device's stream, for one copy of the weights.
    using Step = std::function<void(int copy)>;

    Program(Device& device, const OpscopeJob& job);

    Device& device() const { return m_device; }
    const OpscopeJob& job() const { return m_job; }
    int64_t multiprocessors() const { return m_device.properties().multiProcessorCount; }
    int64_t mostSharedBytes() const;

    Operand operand(const OpscopeTensor& tensor);
    std::optional<Operand> optionalSource(const OpscopeTensor& tensor, int slot);
    Operand source(const OpscopeTensor& tensor, int slot);
    /// Without memory where the source is absent. Refuses any type but `type`, if that is given.
    View sourceView(const OpscopeTensor& tensor, int slot, std::string_view type = {});

    /// A contiguous tensor that lasts as long as the program.
    Operand scratch(std::string_view type, const Shape& ne, int copies = 1);
    template <class T>
    const T* constant(const std::vector<T>& values) {
        return reinterpret_cast<const T*>(upload(values.data(), values.size() * sizeof(T)));
    }

    template <class Args>
    Step launch(Kernel<Args> kernel, const Grid& grid, const Args& args) const {
        return launch(kernel.address, grid, std::make_shared<Args>(args));
    }
    template <class Args>
    void add(Kernel<Args> kernel, const Grid& grid, const Args& args) {
        add(launch(kernel, grid, args));
    }
    void add(Step step) { m_steps.push_back(std::move(step)); }
    /// Whether weights may be rearranged once, and not in every evaluation.
    bool mayRearrange(const OpscopeTensor& weights) const;
    /// Runs it now on every copy, or adds it.
    void addRearrangement(const Step& step, bool isOnce);

    /// Adds the variant that the job names, or else the first. Names may repeat.
    void choose(const std::vector<Variant>& variants);
    /// Those of the first op that has any.
    const std::vector<std::string>& variantNames() const { return m_variantNames; }

    void enqueue(int copy) const;
    void readBack();

private:
    struct Mirror {
        std::byte* data = nullptr;
        int64_t copyStride = 0;
    };

    const Mirror& mirrorOf(int32_t owner);
    int32_t ownerOf(const OpscopeTensor& tensor) const;
    std::byte* upload(const void* values, size_t bytes);
    Step launch(const void* kernel, const Grid& grid, const std::shared_ptr<void>& args) const;

    Device& m_device;
    const OpscopeJob& m_job;
    std::vector<Memory> m_memory;
    std::vector<Mirror> m_mirrors;
    std::vector<Step> m_steps;
    std::vector<std::string> m_variantNames;
};

} // namespace opscope::cuda
