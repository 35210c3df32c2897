// Decomposes elementwise ops, on tensors, on scalars and inside combiners.

#include "Decompose.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::scanfold {
namespace {

Element evaluate(Operation *op, ArrayRef<Element> operands) {
  Element result = operands.front();
  if (auto apply = dyn_cast<ApplyOp>(op))
    result = applyFunction(apply.getFunction(), operands);
  else if (auto round = dyn_cast<RoundOp>(op))
    result = roundElement(result, int64_t(round.getDecimals()), round.getMode(),
                          round.getExact());
  return result.convert(getElementTypeOrSelf(op->getResult(0)));
}

SmallVector<Element> unpackOperands(TensorBuilder &b, Operation *op) {
  return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return Element::unpack(b, operand);
  });
}

/// Each of the result's sizes, from the first operand that declares the same.
Shape getBroadcastShape(TensorBuilder &b, Operation *op) {
  ArrayRef<int64_t> declared = getShapeOf(op->getResult(0).getType());
  Shape shape(declared.size());
  for (Value operand : op->getOperands()) {
    Shape own = b.getShape(operand);
    for (auto [axis, size] :
         llvm::zip(llvm::seq(shape.size() - own.size(), shape.size()), own))
      if (!shape[axis].value && size.declared == declared[axis])
        shape[axis] = size;
  }
  return shape;
}

/// The function that an upstream op on complex or unsigned values computes.
std::optional<Function> getEquivalentFunction(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Function>>(op)
      .Case([](arith::SelectOp) { return Function::Select; })
      .Case([](complex::AbsOp) { return Function::Abs; })
      .Case([](complex::AddOp) { return Function::Add; })
      .Case([](complex::ConjOp) { return Function::Conj; })
      .Case([](complex::DivOp) { return Function::Divide; })
      .Case([](complex::EqualOp) { return Function::Equal; })
      .Case([](complex::ImOp) { return Function::Imag; })
      .Case([](complex::MulOp) { return Function::Multiply; })
      .Case([](complex::NegOp) { return Function::Negative; })
      .Case([](complex::NotEqualOp) { return Function::NotEqual; })
      .Case([](complex::ReOp) { return Function::Real; })
      .Case([](complex::SubOp) { return Function::Subtract; })
      .Default(std::nullopt);
}

} // namespace

Value decomposeElementwise(TensorBuilder &b, Operation *op) {
  if (!isa<TensorType>(op->getResult(0).getType()))
    return evaluate(op, unpackOperands(b, op)).pack();

  auto apply = dyn_cast<ApplyOp>(op);
  StringRef name = apply ? stringifyFunction(apply.getFunction()) : "";
  Shape shape = getBroadcastShape(b, op);
  auto reads = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return b.broadcast(operand, shape,
                       "the operands of " + name +
                           " do not broadcast together");
  });
  return b.mapOne(shape, reads,
                  [&](ArrayRef<Element> x) { return evaluate(op, x); });
}

Value decomposeInCombiner(TensorBuilder &b, Operation *op) {
  if (isa<ApplyOp, CastOp, RoundOp>(op))
    return decomposeElementwise(b, op);
  if (std::optional<Function> function = getEquivalentFunction(op))
    return applyFunction(*function, unpackOperands(b, op)).pack();
  return widenHalfOp(b, op);
}

} // namespace mlir::scanfold
