#include "app/cli/commands.h"

namespace opscope {

std::unique_ptr<Command> makeRecordCommand() { return nullptr; }

} // namespace opscope
