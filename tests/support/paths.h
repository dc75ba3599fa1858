#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace opscope::test {

std::filesystem::path sourceDir();
std::filesystem::path binaryDir();

/// The install folder of a conda-forge llama.cpp build that `./dev test` fetched, if it did.
std::optional<std::filesystem::path> llamaBuild(int number);

std::string readFile(const std::filesystem::path& file);

/// A fresh folder that is removed with everything in it.
class TempDir {
public:
    TempDir();
    ~TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;

    const std::filesystem::path& path() const { return m_path; }
    std::filesystem::path operator/(const std::string& name) const { return m_path / name; }
    std::filesystem::path write(const std::string& name, const std::string& content) const;

private:
    std::filesystem::path m_path;
};

} // namespace opscope::test
