// The loops of a kernel whose layouts are planned.

#include "LoopNest.h"

namespace mlir::scanfold {

bool isOrdered(KernelOp kernel) {
  return !kernel.getOps<PrefixOp>().empty() ||
         llvm::any_of(kernel.getOps<FoldOp>(),
                      [](FoldOp fold) { return !fold.getCommutative(); });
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
