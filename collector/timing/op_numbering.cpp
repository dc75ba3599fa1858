#include "collector/timing/op_numbering.h"

#include "collector/timing/station.h"
#include "kernels/plugin/backend_name.h"

namespace opscope {

std::optional<OpNumbering> opNumberingOf(const BuildSource& build) {
    if (build.kind != BuildSource::Kind::Ggml) {
        return std::nullopt;
    }
    OpNumbering numbering;
    for (const auto& [key, name] : probe({.source = build}, opNumbersRequest).facts) {
        for (const auto& [prefix, table] :
             {std::pair<std::string_view, OpNames*>("op ", &numbering.ops),
              {"unary ", &numbering.unaryOps},
              {"glu ", &numbering.gluOps}}) {
            if (key.starts_with(prefix)) {
                (*table)[std::stoll(key.substr(prefix.size()))] = name;
            }
        }
    }
    return numbering.ops.empty() ? std::nullopt : std::optional(numbering);
}

} // namespace opscope
