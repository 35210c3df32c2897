// Keeps an arg-reduction's index out of its inner loop.

#ifndef SCANFOLD_CODEGEN_COMMON_WINNER_H
#define SCANFOLD_CODEGEN_COMMON_WINNER_H

#include "Widen.h"
#include "scanfold/Dialect/KernelOps.h"

namespace mlir::scanfold {

/// A component of a fold's state that `step` either keeps or replaces with the
/// element's index. A burst need only remember at which step of the run each
/// lane last did so, and that number fits in lanes as narrow as the values'.
struct Winner {
  static std::optional<Winner> find(FoldOp fold);

  /// The number of a step, or -1 for none.
  Pack getNumber(CodeBuilder &builder, Int step) const;
  /// The indices that `numbers` stand for, given those of step 0 and the
  /// `stride` of a step. Where a number is -1, the index is as `before`.
  Pack getIndices(CodeBuilder &builder, const Pack &numbers, const Pack &first,
                  Int stride, const Pack &before) const;

  unsigned component;
  IndexOp index;
  Type numberType;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_WINNER_H
