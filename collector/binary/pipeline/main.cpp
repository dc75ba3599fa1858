// libpipeline.so: runs machine code through LLVM's machine code analyser.

#include "entry.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/MCA/Context.h>
#include <llvm/MCA/InstrBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

namespace opscope {
namespace {

namespace mca = llvm::mca;

class Processor {
public:
    Processor(const llvm::Target& target, const std::string& triple)
        : m_subtarget(target.createMCSubtargetInfo(triple, llvm::sys::getHostCPUName(), "")),
          m_registers(target.createMCRegInfo(triple)),
          m_syntax(target.createMCAsmInfo(*m_registers, triple, {})),
          m_instructions(target.createMCInstrInfo()),
          m_analysis(target.createMCInstrAnalysis(m_instructions.get())),
          m_context(llvm::Triple(triple), m_syntax.get(), m_registers.get(), m_subtarget.get()),
          m_disassembler(target.createMCDisassembler(*m_subtarget, m_context)) {}

    bool isModelled() const {
        const auto& model = m_subtarget->getSchedModel();
        return model.hasInstrSchedModel() && model.isOutOfOrder() &&
               llvm::sys::getHostCPUName() != "generic";
    }

    double cycles(llvm::ArrayRef<uint8_t> code) const {
        constexpr unsigned callLatency = 100;
        const mca::InstrumentManager instruments(*m_subtarget, *m_instructions);
        mca::InstrBuilder builder(*m_subtarget, *m_instructions, *m_registers, m_analysis.get(),
                                  instruments, callLatency);
        std::vector<std::unique_ptr<mca::Instruction>> body;
        for (uint64_t length = 0; !code.empty(); code = code.drop_front(length)) {
            llvm::MCInst decoded;
            if (m_disassembler->getInstruction(decoded, length, code, 0, llvm::nulls()) !=
                llvm::MCDisassembler::Success) {
                return 0;
            }
            auto instruction = builder.createInstruction(decoded, {});
            if (llvm::errorToBool(instruction.takeError())) {
                return 0;
            }
            body.push_back(std::move(*instruction));
        }
        // Enough passes that filling the pipeline hardly counts.
        const unsigned passes = body.empty() ? 0 : std::max<size_t>(3, 4000 / body.size());
        return passes == 0 ? 0 : simulate(body, passes) / passes;
    }

private:
    double simulate(llvm::ArrayRef<std::unique_ptr<mca::Instruction>> body, unsigned passes) const {
        mca::CircularSourceMgr source(body, passes);
        mca::CustomBehaviour behaviour(*m_subtarget, source, *m_instructions);
        mca::Context hardware(*m_registers, *m_subtarget);
        const mca::PipelineOptions defaults(0, 0, 0, 0, 0, 0, /*NoAlias=*/true);
        return llvm::expectedToStdOptional(
                   hardware.createDefaultPipeline(defaults, source, behaviour)->run())
            .value_or(0);
    }

    std::unique_ptr<llvm::MCSubtargetInfo> m_subtarget;
    std::unique_ptr<llvm::MCRegisterInfo> m_registers;
    std::unique_ptr<llvm::MCAsmInfo> m_syntax;
    std::unique_ptr<llvm::MCInstrInfo> m_instructions;
    std::unique_ptr<llvm::MCInstrAnalysis> m_analysis;
    llvm::MCContext m_context;
    std::unique_ptr<llvm::MCDisassembler> m_disassembler;
};

std::unique_ptr<Processor> thisProcessor() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetDisassembler();
    const std::string triple = llvm::sys::getProcessTriple();
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
    return target == nullptr ? nullptr : std::make_unique<Processor>(*target, triple);
}

} // namespace

double opscopeModelCycles(const uint8_t* code, size_t size) {
    static const auto processor = thisProcessor();
    return processor && processor->isModelled() ? processor->cycles({code, size})
                                                : noModelOfProcessor;
}

} // namespace opscope
