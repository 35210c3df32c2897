// Emits a kernel's function, for any machine.

#ifndef SCANFOLD_CODEGEN_COMMON_EMITKERNEL_H
#define SCANFOLD_CODEGEN_COMMON_EMITKERNEL_H

#include "Machine.h"
#include "Tiling.h"
#include "scanfold/Runtime/Kernel.h"

namespace mlir::scanfold {

struct EmittedKernel {
  std::string name;
  /// All but its pointers.
  sfrt::Kernel traits{};
  SmallVector<StringRef> messages;
};

FailureOr<EmittedKernel> emitKernel(Machine &machine, const Tiling &tiling,
                                    std::string name);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_EMITKERNEL_H
