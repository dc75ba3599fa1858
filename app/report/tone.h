#pragma once

namespace opscope {

/// Colour only ever repeats what the words say.
enum class Tone { Plain, Bad, Good, Muted };

} // namespace opscope
