#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeSubmitCommand() { return nullptr; }

} // namespace opscope
