#include "db/analysis/loops.h"

#include <fmt/core.h>

namespace opscope {

std::string shortFunctionName(std::string_view signature) {
    if (signature.starts_with('[')) {
        return std::string(signature);
    }
    std::string name;
    std::string bracketed;
    int depth = 0;
    for (const char c : signature) {
        if (c == '<' || c == '(') {
            ++depth;
        }
        if (depth == 0) {
            name += c;
        } else if (c != ' ') {
            bracketed += c;
        }
        const bool closes = depth > 0 && (c == '>' || c == ')');
        depth -= closes ? 1 : 0;
        if (closes && depth == 0) {
            // Numbers tell the instances of a kernel apart.
            if (bracketed.find_first_not_of("<>,0123456789") == std::string::npos) {
                name += bracketed;
            }
            bracketed.clear();
        }
    }
    for (const std::string_view tail : {"::$_", "::{lambda", " const", " ["}) {
        name.resize(std::min(name.size(), name.find(tail)));
    }
    name.erase(0, name.rfind(' ') + 1);
    // Where an anonymous namespace stood.
    for (size_t at = 0; (at = name.find("::::")) != std::string::npos;) {
        name.erase(at, 2);
    }
    name.erase(0, name.find_first_not_of(':'));
    return name.empty() ? std::string(signature) : name;
}

std::string titleOf(const Loop& loop) {
    std::string function = shortFunctionName(loop.function);
    if (!loop.follows.empty()) {
        return function + " after " + shortFunctionName(loop.follows);
    }
    const std::string inlined =
        shortFunctionName(loop.inlined.substr(0, loop.inlined.find(" at ")));
    if (!inlined.empty() && !inlined.starts_with("operator")) {
        function = inlined + " in " + function;
    }
    if (loop.name.empty()) {
        return function.empty() ? loop.source : function;
    }
    return function.empty() ? "loop " + loop.name
                            : fmt::format("{} (loop {})", function, loop.name);
}

} // namespace opscope
