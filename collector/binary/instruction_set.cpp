#include "collector/binary/x86/x86.h"

#include <elf.h>

namespace opscope {

const InstructionSet* instructionSetFor(int machine) {
    static const x86::X86 x86;
    return machine == EM_X86_64 ? &x86 : nullptr;
}

} // namespace opscope
