// The part that each of a scheduled kernel's loops plays.

#include "Tiling.h"

#include "LaneBytes.h"
#include "Widen.h"

namespace mlir::scanfold {

Tiling::Tiling(KernelOp kernel)
    : LoopNest(kernel), schedule(kernel.getScheduleAttr()),
      vectorLoop(schedule.getVectorLoop()), lanes(schedule.getLanes()) {
  unsigned numLoops = getLoops().size();
  if (schedule.getUnrolled() > 1)
    unrolled = --numLoops;
  else if (isStaged() && !getLoops().back().swept)
    insideTile = --numLoops;
  for (unsigned loop : llvm::seq(numLoops))
    if (loop != vectorLoop)
      (getLoops()[loop].swept ? outerSwept : outerKept).push_back(loop);
  (getLoops()[vectorLoop].swept ? sweep : line) = vectorLoop;
  if (!line && !outerKept.empty())
    line = outerKept.pop_back_val();
  if (!sweep && !outerSwept.empty())
    sweep = outerSwept.pop_back_val();
}

int64_t Tiling::getRunSteps() const {
  static_assert(kBriefAxes <= 127, "a reduction's `step` allows no more");
  if (isStaged())
    return llvm::bit_ceil<uint64_t>(kBriefAxes);
  int64_t perStep = isUnrolledSwept() ? schedule.getUnrolled() : 1;
  int64_t elements = schedule.getPanel() == 1
                         ? std::min<int64_t>(schedule.getBurst(), 64)
                         : 64;
  return floorToPowerOfTwo(elements / perStep);
}

SmallVector<Word> Tiling::getWords() const {
  SmallVector<Word> words;
  for (auto [index, loop] : llvm::enumerate(getLoops()))
    if (!loop.size)
      words.push_back({Word::Extent, 0, unsigned(index)});
  KernelOp kernel = getKernel();
  for (unsigned operand : llvm::seq<unsigned>(kernel.getMaps().size())) {
    Type type = kernel.getInputOrResult(operand).getType();
    if (!isa<TensorType>(type)) {
      for (unsigned part : llvm::seq<unsigned>(countParts(type)))
        words.push_back({Word::Scalar, operand, part});
      continue;
    }
    words.push_back({Word::Address, operand, 0});
    for (unsigned loop : llvm::seq<unsigned>(getLoops().size()))
      if (!getStride(operand, loop))
        words.push_back({Word::Stride, operand, loop});
  }
  return words;
}

Tiling::Work Tiling::getWork(ArrayRef<Int> extents) const {
  Work work{line ? ceilDiv(extents[*line], getTileRows()) : 1, 1,
            sweep ? extents[*sweep] : 1, 1};
  for (unsigned loop : outerKept)
    work.lines = work.lines * extents[loop];
  for (unsigned loop : outerSwept)
    work.sweeps = work.sweeps * extents[loop];
  if (insideTile)
    work.sweeps = extents[*insideTile];
  return work;
}

} // namespace mlir::scanfold
