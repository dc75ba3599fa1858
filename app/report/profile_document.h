#pragma once

#include "app/report/sections.h"

namespace opscope {

/// The sections about a run's loops.
void addProfile(Sections& sections, const Run& run, std::string title, Length length);

/// Which loops account for the difference in each of these cases.
Document profileDiffDocument(const Comparison& comparison, std::span<const size_t> cases,
                             Length length);

} // namespace opscope
