#include "collector/worker/spawning.h"

#include <algorithm>
#include <map>
#include <unistd.h>

namespace opscope {

std::vector<std::string> environmentWith(const std::vector<std::string>& settings) {
    // Without this, an aborting ggml starts a debugger.
    std::map<std::string, std::string> byName{{"GGML_NO_BACKTRACE", "GGML_NO_BACKTRACE=1"}};
    const auto add = [&](const std::string& setting) {
        byName[setting.substr(0, setting.find('='))] = setting;
    };
    for (char** entry = environ; *entry != nullptr; ++entry) {
        add(*entry);
    }
    std::ranges::for_each(settings, add);
    std::vector<std::string> merged;
    merged.reserve(byName.size());
    for (auto& entry : byName) {
        merged.push_back(std::move(entry.second));
    }
    return merged;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(), [](auto& text) { return text.data(); });
    return pointers;
}

} // namespace opscope
