// Replaces ops with what a raiser builds: each one wholly, or not at all.

#include "Driver.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::scanfold::raising {

/// The source may declare more or fewer static sizes than Scanfold infers.
static Value declareAs(Raiser &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (tensor::CastOp::areCastCompatible(value.getType(), type))
    return tensor::CastOp::create(b, type, value);
  return b.fail(llvm::formatv("must give {0}, not {1}", value.getType(), type));
}

llvm::Error Driver::raise(Operation *op, Rule rule) {
  // Possible where MLIR does not check dominance.
  if (llvm::is_contained(op->getUsers(), op))
    return llvm::createStringError("uses its own result");

  Block draft;
  Raiser b(op->getLoc(), op->getContext());
  b.setInsertionPointToEnd(&draft);
  Values results = rule(b, op);
  if (b.check(!results.empty(), "is not supported") &&
      b.check(results.size() == op->getNumResults(),
              "must have " + Twine(results.size()) + " result(s)"))
    for (auto [result, type] : llvm::zip(results, op->getResultTypes()))
      result = declareAs(b, result, type);
  if (b.hasFailed())
    return llvm::createStringError(Twine(b.takeFailure()));

  draft.walk([&](Operation *created) { leftovers.insert(created); });
  op->walk([&](Operation *nested) { addProducers(nested); });
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         draft.getOperations());
  op->replaceAllUsesWith(results);
  op->erase();
  return llvm::Error::success();
}

void Driver::addProducers(Operation *op) {
  for (Value operand : op->getOperands())
    if (Operation *producer = operand.getDefiningOp())
      leftovers.insert(producer);
}

void Driver::eraseLeftovers(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (leftovers.contains(op) && isOpTriviallyDead(op)) {
      addProducers(op);
      op->erase();
    }
  });
}

void raiseWherePossible(Operation *root, Rule compute, Rule move) {
  Driver driver;
  root->walk([&](Operation *op) {
    if (op != root && op->getNumResults() > 0)
      llvm::consumeError(driver.raise(op, compute));
  });
  // Users first, so that each op knows whether they stay.
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    auto isOurs = [](Operation *user) {
      return isa_and_present<ScanfoldDialect>(user->getDialect()) ||
             isa<func::ReturnOp, tensor::DimOp, tensor::CastOp>(user);
    };
    if (op != root && !op->use_empty() && llvm::all_of(op->getUsers(), isOurs))
      llvm::consumeError(driver.raise(op, move));
  });
  driver.eraseLeftovers(root);
}

} // namespace mlir::scanfold::raising
