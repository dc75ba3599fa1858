#pragma once

// What the recorder writes, as lines of fields between tabs:
//
//   library  PATH                            the ggml library that the program mapped
//   problem  TEXT                            why nothing more can be recorded
//   graph    ID                              the first time that a graph runs; then, for each op:
//   node     CONTEXT  NAME  WEIGHT  CASE     CONTEXT is a place among PAST, or -1
//   gap      NANOSECONDS                     the program's own time since its last graph returned
//   run      ID  PAST...                     each time: the tokens before its first one, or -1

#include "kernels/ggml/module.h"

#include <map>
#include <unordered_set>
#include <vector>

namespace opscope::recorder {

class GraphText {
public:
    /// Throws if the library's tensors cannot be read.
    explicit GraphText(const char* library);

    /// The lines for one run of the graph. It only reads.
    std::string linesOf(ggml::Graph* graph);

private:
    struct Node {
        const ggml::Tensor* tensor;
        ptrdiff_t context;
    };

    std::string_view opOf(const ggml::Tensor& tensor);
    bool doesWork(const ggml::Tensor& tensor);
    std::string weightOf(const ggml::Tensor& tensor) const;
    std::string operandText(const ggml::Tensor* tensor) const;
    std::string caseText(const ggml::Tensor& tensor);

    ggml::Module m_base;
    bool m_skipsNodes;
    std::map<int32_t, std::string_view> m_opNames;
    std::unordered_set<size_t> m_described;
};

} // namespace opscope::recorder
