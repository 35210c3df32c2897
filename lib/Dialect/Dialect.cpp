// Registers the dialect.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/InliningUtils.h"
#include "scanfold/Dialect/Ops.h"

#include "scanfold/Dialect/Dialect.cpp.inc"

namespace mlir::scanfold {
namespace {

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

} // namespace

void ScanfoldDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "scanfold/Dialect/Ops.cpp.inc"
      >();
  registerKernelLevel();
  addInterfaces<AlwaysInline>();
}

Operation *ScanfoldDialect::materializeConstant(OpBuilder &builder,
                                                Attribute value, Type type,
                                                Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

} // namespace mlir::scanfold
