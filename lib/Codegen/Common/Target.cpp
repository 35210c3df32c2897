// Looks up a target by name, and reads its traits from LLVM.

#include "scanfold/Codegen/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

namespace mlir::scanfold {

static std::string getHostFeatures() {
  llvm::SmallVector<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  llvm::sort(features);
  return llvm::join(features, ",");
}

static void readX86Traits(Target &target, const llvm::MCSubtargetInfo &info) {
  target.nativeHalf = info.checkFeatures("+f16c");
  // AVX2 has masked stores too, but AMD's cores take 20 cycles for one.
  if (info.checkFeatures("+avx2")) {
    target.vectorBytes = 32;
    target.maskedLoadBytes = 4;
  }
  if (info.checkFeatures("+avx512bw,+avx512vl")) {
    target.vectorBytes = 64;
    target.vectorRegisters = 32;
    target.maskedLoadBytes = target.maskedStoreBytes = 1;
  }
}

static llvm::Expected<Target> lookupCpu(llvm::StringRef name) {
  static const bool initialized = !llvm::InitializeNativeTarget();
  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  const llvm::Target *backend =
      initialized ? llvm::TargetRegistry::lookupTarget(triple, error) : nullptr;
  if (!backend)
    return llvm::createStringError("LLVM cannot generate code for " +
                                   triple.str());

  Target target;
  target.name = target.processor = name;
  target.triple = triple.str();
  auto describe = [&](llvm::StringRef processor, llvm::StringRef features) {
    return std::unique_ptr<llvm::MCSubtargetInfo>(
        backend->createMCSubtargetInfo(triple, processor, features));
  };
  if (name == "cpu") {
    target.processor = llvm::sys::getHostCPUName();
    target.features = getHostFeatures();
  } else if (!describe("", "")->isCPUStringValid(name)) {
    return llvm::createStringError("unknown processor or chip '" + name + "'");
  }

  auto info = describe(target.processor, target.features);
  if (triple.isX86()) {
    if (!info->checkFeatures("+64bit"))
      return llvm::createStringError("'" + name +
                                     "' is not a 64-bit processor");
    readX86Traits(target, *info);
  } else if (triple.isAArch64()) {
    target.vectorRegisters = 32;
    target.nativeHalf = true;
  }
  return target;
}

llvm::Expected<Target> Target::lookup(llvm::StringRef name) {
  if (name != "cpu")
    return lookupCpu(name);
  // Asking the processor is slow under a hypervisor.
  static const Target host = llvm::cantFail(lookupCpu(name));
  return host;
}

} // namespace mlir::scanfold
