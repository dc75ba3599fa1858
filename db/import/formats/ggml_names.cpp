#include "db/import/formats/ggml_names.h"

#include "db/import/text/cleaning.h"
#include "kernels/cases/error.h"

namespace opscope {

Case readCase(std::string_view text) {
    try {
        return parseCase(text);
    } catch (const InputError& error) {
        const std::string_view message = error.what();
        throw BadRow(std::string(message.substr(0, message.rfind("; write it"))));
    }
}

Case readCase(const Field& op, const Field& params) {
    if (op.text.empty()) {
        op.refuse("an op");
    }
    std::string text;
    text.reserve(op.text.size() + params.text.size() + 2);
    text.append(op.text).append("(").append(params.text).append(")");
    // The catalogue's defaults are not what was measured.
    return params.text.empty() ? Case{op.string()} : readCase(text);
}

void setKnownWork(Result& result, const Case& opCase) {
    if (const auto work = opCase.params.empty() ? std::nullopt : workOf(opCase)) {
        result.flop = work->flop;
        result.bytes = work->bytes;
    }
}

void addParam(Case& target, std::string_view key, std::string_view value) {
    constexpr std::string_view reserved = ",=[]\t";
    constexpr std::string_view replacements = ";:() ";
    for (char& c : target.params.emplace_back(key, value).second) {
        const size_t index = isNameCharacter(c) ? reserved.size() : reserved.find(c);
        c = index < reserved.size() ? replacements[index] : c;
    }
}

} // namespace opscope
