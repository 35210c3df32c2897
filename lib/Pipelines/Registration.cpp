// Tells MLIR about Scanfold's dialects and passes.

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/Passes.h"
#include "scanfold/Dialect/Ops.h"
#include "scanfold/Pipelines/Pipelines.h"
#include "scanfold/Transforms/Passes.h"

namespace mlir::scanfold {

void registerDialects(DialectRegistry &registry) {
  registry.insert<ScanfoldDialect, arith::ArithDialect, complex::ComplexDialect,
                  func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
                  scf::SCFDialect, tensor::TensorDialect>();
  func::registerInlinerExtension(registry);
}

void registerPasses() {
  registerTransformsPasses();
  registerDecomposePass();
}

} // namespace mlir::scanfold
