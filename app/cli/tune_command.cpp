#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeTuneCommand() { return nullptr; }

} // namespace opscope
