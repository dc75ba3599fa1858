#include "tests/support/paths.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace opscope::test {

namespace fs = std::filesystem;

fs::path sourceDir() { return OPSCOPE_SOURCE_DIR; }
fs::path binaryDir() { return OPSCOPE_BINARY_DIR; }

std::optional<fs::path> llamaBuild(int number) {
    const char* root = std::getenv("OPSCOPE_TEST_BUILDS");
    if (root == nullptr) {
        return std::nullopt;
    }
    const fs::path folder = fs::path(root) / ("llama-" + std::to_string(number));
    return fs::exists(folder) ? std::optional(folder) : std::nullopt;
}

std::string readFile(const fs::path& file) {
    std::ostringstream content;
    content << std::ifstream(file, std::ios::binary).rdbuf();
    return content.str();
}

TempDir::TempDir() {
    std::string name = fs::temp_directory_path() / "opscope-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), name);
    }
    m_path = name;
}

TempDir::~TempDir() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

fs::path TempDir::write(const std::string& name, const std::string& content) const {
    fs::create_directories((m_path / name).parent_path());
    std::ofstream(m_path / name, std::ios::binary) << content;
    return m_path / name;
}

} // namespace opscope::test
