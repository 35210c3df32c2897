// The passes that convert from and to other dialects.

#ifndef SCANFOLD_CONVERSION_PASSES_TD
#define SCANFOLD_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertScanfoldToLinalgPass : Pass<"convert-scanfold-to-linalg"> {
  let summary = "Lower the public ops to upstream dialects";
  let description = [{
    Decomposes the named ops, and leaves linalg, scf and tensor ops that take
    one element at a time. A failed check is a `cf.assert`. Ops of other
    dialects stay as they are. This is the reference that the tuned pipelines
    are tested against.
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect",
                           "complex::ComplexDialect", "linalg::LinalgDialect",
                           "math::MathDialect", "scf::SCFDialect",
                           "tensor::TensorDialect"];
}

#endif // SCANFOLD_CONVERSION_PASSES_TD
