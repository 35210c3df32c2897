// The passes that convert from and to other dialects.

#ifndef SCANFOLD_CONVERSION_PASSES_H
#define SCANFOLD_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::scanfold {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "scanfold/Conversion/Passes.h.inc"

/// Lets a context parse StableHLO in generic form. It takes the names of the
/// real dialects, so it is not for a host that has those.
void registerGenericStablehlo(DialectRegistry &registry);

} // namespace mlir::scanfold

#endif // SCANFOLD_CONVERSION_PASSES_H
