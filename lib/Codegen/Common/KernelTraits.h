// What the runtime needs to know of a kernel to divide its work.

#ifndef SCANFOLD_CODEGEN_COMMON_KERNELTRAITS_H
#define SCANFOLD_CODEGEN_COMMON_KERNELTRAITS_H

#include "Stages.h"
#include "Tiling.h"
#include "scanfold/Runtime/Kernel.h"

namespace mlir::scanfold {

/// Fills in what is known before the kernel is emitted.
sfrt::Kernel getKernelTraits(const Tiling &tiling, const Stages &stages);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_KERNELTRAITS_H
