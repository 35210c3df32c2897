// The passes that know nothing of the target.

#ifndef SCANFOLD_TRANSFORMS_PASSES_H
#define SCANFOLD_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::scanfold {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "scanfold/Transforms/Passes.h.inc"

} // namespace mlir::scanfold

#endif // SCANFOLD_TRANSFORMS_PASSES_H
