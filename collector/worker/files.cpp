#include "collector/worker/files.h"

#include "kernels/cases/error.h"

#include <cstring>
#include <fmt/core.h>
#include <fstream>
#include <sstream>
#include <unistd.h>

namespace opscope {

namespace fs = std::filesystem;

std::string contentOfFile(const fs::path& file) {
    std::ostringstream content;
    content << std::ifstream(file, std::ios::binary).rdbuf();
    return std::move(content).str();
}

void replaceFile(const fs::path& file, std::string_view content) {
    // Renaming would replace a device or a link, such as /dev/stdout.
    std::error_code ignored;
    const auto status = fs::symlink_status(file, ignored);
    const bool isDirect = fs::exists(status) && !fs::is_regular_file(status);
    const fs::path draft = isDirect ? file.string() : fmt::format("{}.{}", file.string(), getpid());
    std::ofstream stream(draft, std::ios::binary);
    stream << content;
    stream.close();
    if (!stream || (!isDirect && std::rename(draft.c_str(), file.c_str()) != 0)) {
        const std::string cause = std::strerror(errno);
        if (!isDirect) {
            fs::remove(draft, ignored);
        }
        throw InputError(fmt::format("cannot write {}: {}", file.string(), cause));
    }
}

fs::path pathOfDescriptor(int descriptor) {
    return fs::canonical("/proc/self") / "fd" / std::to_string(descriptor);
}

} // namespace opscope
