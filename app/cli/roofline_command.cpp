#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeRooflineCommand() { return nullptr; }

} // namespace opscope
