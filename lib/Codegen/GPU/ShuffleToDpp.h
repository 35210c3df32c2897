// Lowers butterfly shuffles to AMD's lane exchanges.

#ifndef SCANFOLD_CODEGEN_GPU_SHUFFLETODPP_H
#define SCANFOLD_CODEGEN_GPU_SHUFFLETODPP_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "scanfold/Codegen/Target.h"

namespace mlir::scanfold {

/// Replaces each whole-wavefront XOR shuffle of an i32 for which the chip has
/// something better than upstream's `ds_bpermute`. All lanes must be active.
void convertShufflesToDpp(gpu::GPUModuleOp module, const Target &target);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_GPU_SHUFFLETODPP_H
