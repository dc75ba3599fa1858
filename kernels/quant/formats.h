#pragma once

#include "kernels/quant/formats/grouped.h"
#include "kernels/quant/formats/lattice.h"
#include "kernels/quant/formats/linear.h"
#include "kernels/quant/formats/nonlinear.h"

namespace opscope::quant {

template <class... Formats>
struct FormatList {};

/// A format that is listed here has a type, inputs, a reference and built-in kernels.
using AllFormats =
    FormatList<Q1Type0, Q2Type0, Q4Type0, Q4Type1, Q5Type0, Q5Type1, Q8Type0, Q2TypeK, Q3TypeK,
               Q4TypeK, Q5TypeK, Q6TypeK, Iq1S, Iq1M, Iq2Xxs, Iq2Xs, Iq2S, Iq3Xxs, Iq3S, Iq4Nl,
               Iq4Xs, Mxfp4, Nvfp4, Tq1Type0, Tq2Type0>;

} // namespace opscope::quant
