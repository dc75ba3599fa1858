#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeMergeCommand() { return nullptr; }

} // namespace opscope
