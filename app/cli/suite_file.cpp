#include "app/cli/suite_file.h"

#include "kernels/cases/error.h"
#include "kernels/cases/selection.h"

#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <sstream>

namespace opscope {

std::vector<Case> casesOfSuite(const std::string& name) {
    if (auto suite = findShippedSuite(name)) {
        return std::move(suite->cases);
    }
    std::ifstream file(name, std::ios::binary);
    if (!file || std::filesystem::is_directory(name)) {
        std::string names;
        for (const auto& suite : shippedSuites()) {
            names += suite.name + ", ";
        }
        throw InputError(fmt::format("--suite {}: name one of {}or a readable file", name, names));
    }
    std::ostringstream text;
    text << file.rdbuf();
    return parseSuite(text.str(), name);
}

} // namespace opscope
