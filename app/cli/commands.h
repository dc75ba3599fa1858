#pragma once

#include "app/cli/command.h"

namespace opscope {

std::unique_ptr<Command> makeCompareCommand();
std::unique_ptr<Command> makeRunCommand();
std::unique_ptr<Command> makeCheckCommand();
std::unique_ptr<Command> makeProfileCommand();
std::unique_ptr<Command> makeTuneCommand();
std::unique_ptr<Command> makeRooflineCommand();
std::unique_ptr<Command> makeRecordCommand();
std::unique_ptr<Command> makeHistoryCommand();
std::unique_ptr<Command> makeBisectCommand();
std::unique_ptr<Command> makeMergeCommand();
std::unique_ptr<Command> makeSubmitCommand();
std::unique_ptr<Command> makeMachinesCommand();
std::unique_ptr<Command> makeDoctorCommand();
std::unique_ptr<Command> makeImportCommand();
std::unique_ptr<Command> makeListCommand();
std::unique_ptr<Command> makeShowCommand();
std::unique_ptr<Command> makeReportCommand();
std::unique_ptr<Command> makeGuiCommand();

} // namespace opscope
