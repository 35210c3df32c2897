// Turns an AMDGPU kernel into a coroutine for the host.

#ifndef SCANFOLD_LIB_JIT_SIMULATOR_RETARGET_H
#define SCANFOLD_LIB_JIT_SIMULATOR_RETARGET_H

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::scanfold::simulator {

/// The name of the `Advance` function.
constexpr llvm::StringLiteral kAdvanceName = "advance";

/// Replaces all kernels of the module with an `Advance` for this one. Returns
/// how many bytes of workgroup memory that needs.
llvm::Expected<uint64_t> retarget(llvm::Function &kernel,
                                  const llvm::TargetMachine &host);

} // namespace mlir::scanfold::simulator

#endif // SCANFOLD_LIB_JIT_SIMULATOR_RETARGET_H
