#pragma once

#include "app/report/output.h"

namespace opscope::test {

/// Text that means something in every format that we write.
inline const std::string awkward =
    "=1+1 </script><img src=x> a|b *c* `d` [e](f) @name \"g\" & \x1b[31m\xc2\x9b\n\xff";

/// One case slower, one faster, one undecided, one failed, `same` that did not change, and one
/// that only the first side has.
Comparison exampleComparison(size_t same = 2);
/// One case on 1 and 2 threads, one without a reference, one crashed and one unsupported.
Run exampleRun();
Run exampleProfile();

std::string written(const Comparison& comparison, Format format, bool all = false);
std::string written(const Run& run, Format format);

} // namespace opscope::test
