// The passes that turn kernels into machine code.

#ifndef SCANFOLD_CODEGEN_PASSES_H
#define SCANFOLD_CODEGEN_PASSES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace mlir::scanfold {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "scanfold/Codegen/Passes.h.inc"

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_PASSES_H
