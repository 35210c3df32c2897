// The loops of a kernel whose layouts are planned.

#include "LoopNest.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::scanfold {

bool isOrdered(KernelOp kernel) {
  return !kernel.getOps<PrefixOp>().empty() ||
         llvm::any_of(kernel.getOps<FoldOp>(),
                      [](FoldOp fold) { return !fold.getCommutative(); });
}

/// Integers do not round. Nor does a choice among floats, which only a monoid
/// with a `step` is trusted to make the same way in every order.
bool isExact(Operation *monoid) {
  auto givesFloat = [](Operation &each) {
    return llvm::any_of(each.getResultTypes(), llvm::IsaPred<FloatType>);
  };
  return !givesFloat(*monoid) ||
         (!monoid->getRegion(1).empty() &&
          llvm::all_of(monoid->getRegion(0).getOps(), [&](Operation &each) {
            return isa<arith::SelectOp>(each) || !givesFloat(each);
          }));
}

LoopNest::LoopNest(KernelOp kernel) : kernel(kernel) {
  for (auto [index, layout] :
       llvm::enumerate(kernel.getLayoutsAttr().getAsRange<LayoutAttr>()))
    operands.emplace_back(kernel.getInputOrResult(index), kernel.getMap(index),
                          layout.getAxes());
  SmallVector<int64_t> extents = getStaticExtents(kernel, operands);
  for (auto axes : kernel.getLoopsAttr().getAsRange<DenseI64ArrayAttr>()) {
    uint64_t size = 1;
    for (int64_t axis : axes.asArrayRef())
      size *= extents[axis];
    loops.push_back(
        {axes, !axes.empty() && kernel.isSwept(axes[0]), int64_t(size)});
  }
}

unsigned LoopNest::countSwept() const {
  return llvm::count_if(loops, [](const Loop &loop) { return loop.swept; });
}

std::optional<int64_t> LoopNest::getStride(unsigned operand,
                                           unsigned loop) const {
  if (loops[loop].axes.empty())
    return 0;
  return operands[operand].getStride(loops[loop].axes.back());
}

bool LoopNest::canUnroll() const {
  const Loop &inner = loops.back();
  if (loops.size() < 2 || inner.size < 2 || inner.size > 64)
    return false;
  return !inner.swept || countSwept() == 1 || !isOrdered(kernel);
}

int64_t LoopNest::getBoundInside(unsigned loop) const {
  SmallVector<int64_t> axes;
  uint64_t size = 1;
  for (const Loop &inner : llvm::drop_begin(loops, loop + 1)) {
    llvm::append_range(axes, inner.axes);
    size = llvm::SaturatingMultiply<uint64_t>(size, inner.size);
  }
  int64_t bound = size && size < INT64_MAX ? int64_t(size) : INT64_MAX;
  for (const OperandLayout &operand : operands)
    bound = std::min(bound, operand.getBound(axes));
  return bound;
}

bool LoopNest::canStage(unsigned vectorLoop) const {
  ArrayRef<Loop> inner = ArrayRef(loops).drop_front(vectorLoop + 1);
  if (inner.empty() || inner.size() > 2 || !inner.front().swept ||
      countSwept() != 1 || getBoundInside(vectorLoop) > kBriefAxes)
    return false;

  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (getStride(index, vectorLoop) == 0)
      continue;
    auto moving = llvm::filter_to_vector(inner, [&](const Loop &loop) {
      return operand.getStride(loop.axes.back()) != 0;
    });
    Value value = getKernel().getInputOrResult(index);
    if (isa<ComplexType>(getElementTypeOrSelf(value)) ||
        (!moving.empty() &&
         operand.getStride(moving.back().axes.back()) != 1) ||
        (moving.size() == 2 &&
         !operand.canMerge(moving[0].axes.back(), moving[1].axes.front())))
      return false;
  }
  return true;
}

bool LoopNest::sweepsInOrder() const {
  SmallVector<int64_t> visited;
  for (const Loop &loop : loops)
    if (loop.swept)
      llvm::append_range(visited, loop.axes);
  auto agrees = [&](IndexOp index) {
    auto isVisited = [&](int64_t axis) {
      return llvm::is_contained(visited, axis);
    };
    auto axes = llvm::filter_to_vector(index.getAxes(), isVisited);
    return axes.empty() || (axes == visited && !getKernel().getReverse());
  };
  return llvm::all_of(getKernel().getOps<IndexOp>(), agrees);
}

} // namespace mlir::scanfold
