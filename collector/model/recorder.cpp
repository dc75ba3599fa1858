#include "collector/model/recorder.h"

#include "collector/builds/build_source.h"
#include "collector/worker/descriptor.h"
#include "collector/worker/files.h"

#include <fcntl.h>
#include <sys/mman.h>

namespace opscope {

Recorded recordProgram(Invocation invocation, Computing computing) {
    const Descriptor lines(checked(memfd_create("opscope-recording", MFD_CLOEXEC), "memfd_create"));
    // LD_PRELOAD cannot hold a path with a blank or a colon in it.
    const Descriptor library(checked(
        open((privateFolder() / "recorder.so").c_str(), O_RDONLY | O_CLOEXEC), "recorder.so"));
    const char* preloaded = std::getenv("LD_PRELOAD");
    auto& environment = invocation.environment;
    environment.push_back(
        "LD_PRELOAD=" + (preloaded == nullptr ? "" : std::string(preloaded) + ":") +
        pathOfDescriptor(library.get()).string());
    environment.push_back("OPSCOPE_RECORDING=" + pathOfDescriptor(lines.get()).string());
    if (computing == Computing::Skipped) {
        environment.emplace_back("OPSCOPE_SKIP_COMPUTE=1");
    }
    auto ended = runProgram(invocation);
    return {readRecording(contentOfFile(pathOfDescriptor(lines.get()))), std::move(ended)};
}

} // namespace opscope
