#pragma once

#include "kernels/plugin/refusal.h"

#include <cublas_v2.h>

namespace opscope::cuda {

inline void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        throw Refusal(status == CUBLAS_STATUS_NOT_SUPPORTED ? OPSCOPE_UNSUPPORTED : OPSCOPE_FAILED,
                      std::string("cuBLAS: ") + cublasGetStatusString(status));
    }
}

} // namespace opscope::cuda
