#pragma once

#include "kernels/cases/case.h"

#include <span>

namespace opscope {

class Args;
class GraphBuilder;

/// One form of an op. A few ops have several, which their keys tell apart.
struct OpSpec {
    /// Ops that differ in nothing but their name share a description: "ADD,SUB".
    std::string_view names;
    /// `key=default,...` in the order of test-backend-ops. `key=?default` is optional: a canonical
    /// case leaves it out at that value. `key=??default` is one that test-backend-ops leaves out
    /// then too. The default's spelling gives the key's kind.
    std::string_view keys;
    /// Adds the tensors, and sets the FLOP count and the tolerance where they apply.
    void (*build)(const Args& args, GraphBuilder& graph) = nullptr;
    /// Rewrites older spellings, if there were any.
    void (*modernise)(Case& opCase) = nullptr;
};

struct Key {
    enum class Kind { Integer, Real, List, Type, Word, Flag };

    std::string name;
    std::string fallback;
    Kind kind = Kind::Word;
    bool isOptional = false;
    bool isOptionalEverywhere = false;
};

/// An OpSpec for one name, with its keys read.
struct OpForm {
    std::string name;
    std::string_view family;
    std::vector<Key> keys;
    OpSpec spec;

    const Key* findKey(std::string_view key) const;
};

/// Sorted by name.
std::span<const OpForm> allOpForms();

/// Empty for an unknown op.
std::span<const OpForm> formsOf(std::string_view op);

/// The first form of the op that knows most of the case's keys. Null for an unknown op.
const OpForm* formOf(const Case& opCase);

} // namespace opscope
