// Chooses the machine for a target.

#include "Common/Machine.h"

namespace mlir::scanfold {

std::unique_ptr<Machine> Machine::create(StringRef name, Operation *op) {
  llvm::Expected<Target> target = Target::lookup(name);
  if (!target) {
    emitError(op->getLoc(), llvm::toString(target.takeError()));
    return nullptr;
  }
  return target->isGpu() ? createGpuMachine(*target)
                         : createCpuMachine(*target);
}

} // namespace mlir::scanfold
