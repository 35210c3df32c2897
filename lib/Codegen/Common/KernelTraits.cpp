// What the runtime needs to know of a kernel to divide its work.

#include "KernelTraits.h"

namespace mlir::scanfold {

sfrt::Kernel getKernelTraits(const Tiling &tiling, const Stages &stages) {
  KernelOp kernel = tiling.getKernel();
  sfrt::Kernel traits{};
  traits.numOperands = std::ssize(tiling.getWords());
  traits.numSweeps =
      tiling.sweep && !tiling.isStaged() ? std::ssize(stages.sweeps) : 0;
  traits.hasEpilogue = stages.hasEpilogue();
  traits.scans = !kernel.getOps<PrefixOp>().empty();
  traits.folds = !kernel.getOps<FoldOp>().empty();
  traits.acrossRows = tiling.isAcrossRows();
  traits.stepLength = tiling.getStepLength();
  traits.runSteps = tiling.getRunSteps();
  traits.stepElements = tiling.lanes * tiling.schedule.getUnrolled();
  traits.maxPanelTiles = tiling.schedule.getPanel();

  for (unsigned operand : llvm::seq<unsigned>(kernel.getMaps().size())) {
    if (tiling.getStride(operand, tiling.vectorLoop) == 0 ||
        (tiling.sweep && tiling.getStride(operand, *tiling.sweep) == 0))
      continue;
    int64_t bytes = traits.stepElements *
                    getElementBytes(kernel.getInputOrResult(operand).getType());
    traits.stepBytes += bytes;
    if (operand >= kernel.getInputs().size())
      traits.stepStoreBytes += bytes;
  }
  // As if eight lanes fitted in a register, and a prefix took three rounds.
  int64_t ops = 1;
  kernel.getBody().walk([&](Operation *op) {
    if (!op->hasTrait<OpTrait::ConstantLike>())
      ops += isa<PrefixOp>(op->getParentOp()) ? 3 : 1;
  });
  traits.stepCost = llvm::divideCeilSigned(ops * traits.stepElements, 8);
  return traits;
}

} // namespace mlir::scanfold
