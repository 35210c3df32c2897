// Imports `stablehlo.reduce`, and `stablehlo.reduce_window` where it is a scan.

#include "../Raise/Accumulations.h"
#include "Import.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::scanfold::raising {
namespace {

bool isRankZero(Type type) {
  return isa<RankedTensorType>(type) && getShapeOf(type).empty();
}

bool checkOperands(Raiser &b, Operation *op) {
  unsigned count = op->getNumResults();
  if (!checkTypes(b, op) || !checkArity(b, op, 2 * count))
    return false;
  for (Value input : op->getOperands().take_front(count))
    b.check(getShapeOf(input.getType()) ==
                getShapeOf(op->getOperand(0).getType()),
            "needs inputs of one shape");

  // The body may work in wider types than the inputs have.
  SmallVector<Type> state;
  for (Value result : op->getResults())
    state.push_back(RankedTensorType::get({}, getElementTypeOrSelf(result)));
  SmallVector<Type> arguments = state;
  llvm::append_range(arguments, state);
  b.check(
      llvm::all_of(op->getOperands().drop_front(count).getTypes(), isRankZero),
      "needs initial values of rank 0");
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock() ||
      op->getRegion(0).front().empty())
    return b.check(false, "needs a body of one block");
  Block &body = op->getRegion(0).front();
  return b.check(llvm::equal(body.getArgumentTypes(), arguments) &&
                     body.back().getName().getStringRef() ==
                         "stablehlo.return" &&
                     llvm::equal(body.back().getOperandTypes(), state),
                 "needs a body that takes two states of its results' element "
                 "types, and returns one");
}

Value importInBody(Raiser &b, Operation *op, ArrayRef<Value> operands) {
  if (!isStablehlo(op) || op->getNumResults() != 1 ||
      !isRankZero(op->getResult(0).getType()))
    return {};
  StringRef name = op->getName().stripDialect();
  bool changesNothing =
      (name == "broadcast_in_dim" || name == "reshape") &&
      llvm::equal(op->getOperandTypes(), op->getResultTypes());
  Value result =
      changesNothing ? operands.front() : importElementwise(b, op, operands);
  if (!result)
    return {};
  b.check(getElementTypeOrSelf(result) ==
              getElementTypeOrSelf(op->getResult(0)),
          "must give " + getTypeName(getElementTypeOrSelf(result)));
  return operands.empty() ? b.unsplat(result) : result;
}

/// Builds the body's ops on these states.
Values applyBody(Raiser &b, Block &body, ValueRange earlier, ValueRange later) {
  IRMapping values;
  values.map(body.getArguments().take_front(earlier.size()), earlier);
  values.map(body.getArguments().drop_front(earlier.size()), later);
  auto lookup = [&](Value value) {
    if (values.contains(value))
      return values.lookup(value);
    Value scalar = b.unsplat(value);
    b.check(!isa<ShapedType>(scalar.getType()) &&
                value.getParentBlock() != &body,
            "uses a value from outside the body that is not a constant");
    return scalar;
  };
  for (Operation &op : body) {
    if (b.hasFailed())
      break;
    Values operands = llvm::map_to_vector(op.getOperands(), lookup);
    if (!b.hasFailed() && &op == &body.back())
      return operands;
    if (Value result = b.hasFailed() ? Value() : importInBody(b, &op, operands))
      values.map(op.getResult(0), result);
    else
      b.fail("is not supported there");
    if (b.hasFailed())
      b.fail("has '" + op.getName().getStringRef() + "' in its body, which " +
             b.takeFailure());
  }
  return earlier;
}

/// A scan's window is as long as its axis, and padded at one end so that it
/// covers a prefix or a suffix.
Sweep getScan(Raiser &b, Operation *op) {
  ArrayRef<int64_t> shape = getShapeOf(op->getOperand(0).getType());
  Axes ones(shape.size(), 1), noPadding(2 * shape.size(), 0);
  Axes window = getIntegers(b, op, "window_dimensions");
  Axes padding = getIntegers(b, op, "padding", noPadding);
  bool isDense = true;
  for (StringRef name :
       {"window_strides", "base_dilations", "window_dilations"})
    isDense &= getIntegers(b, op, name, ones) == ones;

  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (!isDense || size < 1)
      continue;
    for (bool isReverse : {false, true}) {
      Axes scanWindow = ones, scanPadding = noPadding;
      scanWindow[axis] = size;
      scanPadding[2 * axis + isReverse] = size - 1;
      if (window == scanWindow && padding == scanPadding)
        return {{int64_t(axis)}, isReverse ? Sweep::ReverseScan : Sweep::Scan};
    }
  }
  b.fail("is supported only as a scan: a window as long as one axis, padded "
         "by one less at one end");
  return {};
}

} // namespace

Values importAccumulation(Raiser &b, Operation *op) {
  StringRef name = op->getName().stripDialect();
  if ((name != "reduce" && name != "reduce_window") || !checkOperands(b, op))
    return {};
  Sweep sweep = name == "reduce" ? Sweep{getIntegers(b, op, "dimensions")}
                                 : getScan(b, op);
  if (!b.check(checkAxes(sweep.axes,
                         getShapeOf(op->getOperand(0).getType()).size())))
    return {};

  Values inputs, initial;
  for (auto [index, result] : llvm::enumerate(op->getResults())) {
    Type element = getElementTypeOrSelf(result);
    inputs.push_back(b.convert(op->getOperand(index), element));
    initial.push_back(
        b.convert(op->getOperand(op->getNumResults() + index), element));
  }
  return accumulateAny(
      b, inputs, initial, sweep, [&](ValueRange earlier, ValueRange later) {
        return applyBody(b, op->getRegion(0).front(), earlier, later);
      });
}

} // namespace mlir::scanfold::raising
