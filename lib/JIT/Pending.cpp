// Lets the library link until the code generator exists.

#include "scanfold/Pipelines/Pipelines.h"
#include "scanfold/Runtime/Launch.h"

[[gnu::weak]] sfrt::Status sfrt::launchOnCpu(Context *, const Kernel *,
                                             const Work *, const int64_t *) {
  return Status::DeviceFailure;
}

namespace mlir::scanfold {
[[gnu::weak]] llvm::Expected<Target> Target::lookup(StringRef) {
  return llvm::createStringError("there is no code generator yet");
}
[[gnu::weak]] void buildKernelPipeline(OpPassManager &, const Target &) {}
[[gnu::weak]] void buildEmissionPipeline(OpPassManager &, const Target &) {}
} // namespace mlir::scanfold
