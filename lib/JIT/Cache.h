// Finds the code for a variant: in memory, on disk, or by compiling it.

#ifndef SCANFOLD_LIB_JIT_CACHE_H
#define SCANFOLD_LIB_JIT_CACHE_H

#include "Compiler.h"
#include "Executable.h"

namespace mlir::scanfold {

/// `layoutKey` holds bytes that identify the specialization.
llvm::Expected<std::shared_ptr<Executable>>
getExecutable(const Source &source, const Specialization &specialization,
              StringRef layoutKey, const Target &target,
              function_ref<void()> willBlock);

} // namespace mlir::scanfold

#endif // SCANFOLD_LIB_JIT_CACHE_H
