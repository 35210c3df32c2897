// Replaces ops with what a raiser builds: each one wholly, or not at all.

#ifndef SCANFOLD_CONVERSION_RAISE_DRIVER_H
#define SCANFOLD_CONVERSION_RAISE_DRIVER_H

#include "Raiser.h"

namespace mlir::scanfold::raising {

/// Builds an op's results. It gives none for an op that it does not know.
using Rule = function_ref<Values(Raiser &, Operation *)>;

class Driver {
public:
  /// After an error, which continues "'dialect.name' op ...", the IR is as it
  /// was.
  llvm::Error raise(Operation *op, Rule rule);

  /// Erases the ops that raising has left without users, and no others.
  void eraseLeftovers(Operation *root);

private:
  void addProducers(Operation *op);

  DenseSet<Operation *> leftovers;
};

/// Raises every op that `compute` can. Constants and ops that only move
/// elements are for `move`, and stay if an op that stays uses them.
void raiseWherePossible(Operation *root, Rule compute, Rule move);

} // namespace mlir::scanfold::raising

#endif // SCANFOLD_CONVERSION_RAISE_DRIVER_H
