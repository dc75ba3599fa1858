#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeHistoryCommand() { return nullptr; }

} // namespace opscope
