// The loops of a kernel whose layouts are planned.

#ifndef SCANFOLD_CODEGEN_COMMON_LOOPNEST_H
#define SCANFOLD_CODEGEN_COMMON_LOOPNEST_H

#include "Strides.h"

namespace mlir::scanfold {

/// Whether some combiner needs its elements in order.
bool isOrdered(KernelOp kernel);
/// Whether a fold or prefix gives the same bits however elements are grouped.
bool isExact(Operation *monoid);

struct Loop {
  /// The kernel's axes that merged into it, outermost first.
  ArrayRef<int64_t> axes;
  bool swept;
  /// The extent if it is known, or else 0.
  int64_t size;
};

class LoopNest {
public:
  explicit LoopNest(KernelOp kernel);

  KernelOp getKernel() const { return kernel; }
  /// Outermost first. There is at least one.
  ArrayRef<Loop> getLoops() const { return loops; }
  unsigned countSwept() const;
  /// The stride of an input or result in elements, if it is known.
  std::optional<int64_t> getStride(unsigned operand, unsigned loop) const;
  /// Whether the innermost loop can be unrolled, with vectors along the next.
  bool canUnroll() const;
  /// The most points that the loops inside this one have, or INT64_MAX.
  int64_t getBoundInside(unsigned loop) const;
  /// Whether tiles along this loop can be staged. Inside it must be the only
  /// swept loop and at most one other, both brief and without gaps.
  bool canStage(unsigned vectorLoop) const;
  /// Whether a sweep meets a row's elements in the order of their indices.
  bool sweepsInOrder() const;

private:
  KernelOp kernel;
  SmallVector<OperandLayout> operands;
  SmallVector<Loop> loops;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_LOOPNEST_H
