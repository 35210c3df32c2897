// Translates to LLVM IR, tidies it, and runs LLVM's code generator.

#include "scanfold/Codegen/Backend.h"

#include "mlir/IR/Operation.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

#include <mutex>

namespace mlir::scanfold {

/// Names only the targets that we use, so that a static link omits the others.
static void initializeTargets() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

llvm::Expected<std::unique_ptr<Backend>> Backend::create(const Target &target) {
  static std::once_flag once;
  std::call_once(once, initializeTargets);

  llvm::Triple triple(target.triple);
  std::string problem;
  const llvm::Target *found =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!found)
    return llvm::createStringError(problem);
  // The lower level skips passes that do nothing for an out-of-order core.
  auto level = target.isGpu() ? llvm::CodeGenOptLevel::Default
                              : llvm::CodeGenOptLevel::Less;
  // The default options contract no floating-point operations.
  return std::unique_ptr<Backend>(new Backend(found->createTargetMachine(
      triple, target.processor, target.features, llvm::TargetOptions(),
      llvm::Reloc::PIC_, /*CM=*/std::nullopt, level)));
}

Backend::Backend(llvm::TargetMachine *machine) : machine(machine) {}
Backend::~Backend() = default;

void Backend::registerTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registerROCDLDialectTranslation(registry);
}

std::unique_ptr<llvm::Module> Backend::translate(Operation *module,
                                                 llvm::LLVMContext &context) {
  // Alignments are fixed during translation, so the layout must come first.
  module->setAttr(
      "llvm.data_layout",
      StringAttr::get(module->getContext(),
                      machine->createDataLayout().getStringRepresentation()));
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, "scanfold");
  if (!translated)
    return nullptr;
  translated->setTargetTriple(machine->getTargetTriple());
  // The default, version 6, would need ROCm 6.3.
  if (machine->getTargetTriple().isAMDGCN())
    translated->addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                              500);
  for (llvm::Function &function : *translated)
    function.setDoesNotThrow();
  optimize(*translated);
  // An entry runs once a call, so the quickest code generator will do for it.
  for (llvm::Function &function : *translated) {
    if (machine->getTargetTriple().isGPU() || function.isDeclaration() ||
        function.hasLocalLinkage())
      continue;
    function.addFnAttr(llvm::Attribute::OptimizeNone);
    function.addFnAttr(llvm::Attribute::NoInline);
  }
  return translated;
}

/// The code is vectorized and unrolled already. -O3 would double the time to
/// compile it, and gain little.
void Backend::optimize(llvm::Module &module) {
  llvm::LoopAnalysisManager loopAnalyses;
  llvm::FunctionAnalysisManager functionAnalyses;
  llvm::CGSCCAnalysisManager callGraphAnalyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  llvm::PassBuilder builder(machine.get());
  builder.registerLoopAnalyses(loopAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerCGSCCAnalyses(callGraphAnalyses);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses,
                               callGraphAnalyses, moduleAnalyses);

  llvm::FunctionPassManager tidy;
  tidy.addPass(llvm::SROAPass(llvm::SROAOptions::ModifyCFG));
  tidy.addPass(llvm::EarlyCSEPass());
  tidy.addPass(llvm::InstCombinePass());
  // Merging a streaming store with the plain one in the other branch would make
  // both plain.
  tidy.addPass(llvm::SimplifyCFGPass(
      llvm::SimplifyCFGOptions().hoistCommonInsts(false).sinkCommonInsts(
          false)));
  tidy.addPass(llvm::createFunctionToLoopPassAdaptor(
      llvm::LICMPass(llvm::LICMOptions()), /*UseMemorySSA=*/true));

  llvm::ModulePassManager passes;
  passes.addPass(llvm::AlwaysInlinerPass());
  passes.addPass(llvm::createModuleToFunctionPassAdaptor(std::move(tidy)));
  // Without this, a kernel asks the driver for every service that it might use.
  if (machine->getTargetTriple().isAMDGCN())
    cantFail(builder.parsePassPipeline(passes, "amdgpu-attributor"));
  passes.run(module, moduleAnalyses);
}

/// Together a third of the time of a CPU's code generator, and no gain for
/// loops that come with their own pointer increments.
constexpr StringRef kSkippedPasses[] = {"canon-freeze",
                                        "consthoist",
                                        "early-ifcvt",
                                        "early-tailduplication",
                                        "expand-memcmp",
                                        "livedebugvalues",
                                        "loop-reduce",
                                        "lrshrink",
                                        "machine-combiner",
                                        "machine-latecleanup",
                                        "machine-sink",
                                        "machinelicm",
                                        "mergeicmps",
                                        "objc-arc-contract",
                                        "partially-inline-libcalls",
                                        "post-RA-sched",
                                        "postra-machine-sink",
                                        "replace-with-veclib",
                                        "shrink-wrap",
                                        "stack-coloring",
                                        "tailduplication",
                                        "x86-avoid-sfb",
                                        "x86-cf-opt",
                                        "x86-cmov-conversion",
                                        "x86-domain-reassignment",
                                        "x86-fixup-bw-insts",
                                        "x86-fixup-leas",
                                        "x86-lvi-load",
                                        "x86-optimize-leas"};

namespace {
/// LLVM's own switches for these passes would apply to the whole process.
struct CodegenPasses : llvm::legacy::PassManager {
  explicit CodegenPasses(const llvm::Triple &triple)
      : isLean(!triple.isGPU()) {}

  void add(llvm::Pass *pass) override {
    const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (isLean && info &&
        llvm::is_contained(kSkippedPasses, info->getPassArgument()))
      delete pass;
    else
      PassManager::add(pass);
  }

  bool isLean;
};
} // namespace

static void collectError(const llvm::DiagnosticInfo *info, void *errors) {
  if (info->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream stream(*static_cast<std::string *>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
}

llvm::Expected<std::string> Backend::emit(llvm::Module &module, Output output) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  CodegenPasses passes(machine->getTargetTriple());
  if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                   output == Output::Object
                                       ? llvm::CodeGenFileType::ObjectFile
                                       : llvm::CodeGenFileType::AssemblyFile))
    return llvm::createStringError(machine->getTargetCPU() +
                                   " has no such kind of output");
  // Without a handler, LLVM ends the process on an error.
  std::string errors;
  module.getContext().setDiagnosticHandlerCallBack(collectError, &errors);
  passes.run(module);
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!errors.empty())
    return llvm::createStringError(errors);
  return std::string(bytes);
}

} // namespace mlir::scanfold
