#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeMachinesCommand() { return nullptr; }

} // namespace opscope
