#pragma once

// Time is stored; rates are derived here.

#include "db/store/records.h"

namespace opscope {

inline std::optional<double> perSecond(std::optional<double> work, const Result& result,
                                       double unit) {
    if (!work || !result.timeUs || *result.timeUs <= 0) {
        return std::nullopt;
    }
    return *work / unit / (*result.timeUs * 1e-6);
}

inline std::optional<double> gflopsOf(const Result& result) {
    return perSecond(result.flop, result, 1e9);
}
inline std::optional<double> gigabytesPerSecondOf(const Result& result) {
    return perSecond(result.bytes, result, 1e9);
}
inline std::optional<double> tokensPerSecondOf(const Result& result) {
    return perSecond(result.tokens, result, 1);
}

} // namespace opscope
