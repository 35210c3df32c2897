// The passes that convert from and to other dialects.

#ifndef SCANFOLD_CONVERSION_PASSES_H
#define SCANFOLD_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::scanfold {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "scanfold/Conversion/Passes.h.inc"

} // namespace mlir::scanfold

#endif // SCANFOLD_CONVERSION_PASSES_H
