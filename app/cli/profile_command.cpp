#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeProfileCommand() { return nullptr; }

} // namespace opscope
