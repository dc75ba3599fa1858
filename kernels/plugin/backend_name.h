#pragma once

#include <algorithm>
#include <cctype>
#include <string>

namespace opscope {

/// Opening this in place of a device asks the ggml plugin what the build's op numbers mean.
inline constexpr const char* opNumbersRequest = "(op numbers)";

/// One spelling per device: `CUDA0` and `cuda:0` are `cuda`, and `Vulkan1` is `vulkan:1`.
inline std::string canonicalBackend(std::string name) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    if (digits == 0 || digits == name.size()) {
        return name;
    }
    const auto index = name.substr(digits);
    name.resize(name[digits - 1] == ':' ? digits - 1 : digits);
    return index == "0" ? name : name + ":" + index;
}

} // namespace opscope
