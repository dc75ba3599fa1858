#include "kernels/cases/args.h"
#include "kernels/cases/builder.h"
#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

const std::string* firstUnknownKey(const Case& opCase, const OpForm& form) {
    for (const auto& [key, value] : opCase.params) {
        if (form.findKey(key) == nullptr) {
            return &key;
        }
    }
    return nullptr;
}

Graph build(const Case& opCase) {
    const auto* form = formOf(opCase);
    if (form == nullptr) {
        throw InputError(fmt::format("unknown op {}; `opscope list ops` names them", opCase.op));
    }
    if (const auto* unknown = firstUnknownKey(opCase, *form)) {
        std::string known;
        for (const auto& key : form->keys) {
            known.append(known.empty() ? "" : ", ").append(key.name);
        }
        throw InputError(fmt::format("unknown key {}; {} takes {}", *unknown, opCase.op, known));
    }
    GraphBuilder graph;
    form->spec.build(Args(opCase, *form), graph);
    return graph.finish();
}

} // namespace

Graph lower(const Case& opCase) {
    try {
        return build(opCase);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", excerpt(opCase.text()), error.what()));
    }
}

std::optional<std::string> whyNotRunnable(const Case& opCase) {
    try {
        build(opCase);
        return std::nullopt;
    } catch (const InputError& error) {
        return error.what();
    }
}

std::optional<Work> workOf(const Case& opCase) {
    // A file from a newer llama.cpp may have unknown keys on every row, and throwing is slow.
    const auto* form = formOf(opCase);
    if (form == nullptr || firstUnknownKey(opCase, *form) != nullptr) {
        return std::nullopt;
    }
    try {
        const auto graph = build(opCase);
        return Work{graph.flop, graph.bytes};
    } catch (const InputError&) {
        return std::nullopt;
    }
}

} // namespace opscope
