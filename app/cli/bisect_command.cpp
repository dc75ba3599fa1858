#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeBisectCommand() { return nullptr; }

} // namespace opscope
