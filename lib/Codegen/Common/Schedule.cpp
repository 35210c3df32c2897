// Gives each kernel the schedule that its machine chooses, and changes nothing
// else. A schedule that is already there, say from a test, is only checked.

#include "Machine.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "scanfold/Codegen/Passes.h"

namespace mlir::scanfold {

#define GEN_PASS_DEF_SCHEDULEPASS
#include "scanfold/Codegen/Passes.h.inc"

static LogicalResult checkSchedule(const LoopNest &nest,
                                   const Machine &machine) {
  KernelOp kernel = nest.getKernel();
  ScheduleAttr schedule = kernel.getScheduleAttr();
  ArrayRef<Loop> loops = nest.getLoops();
  if (schedule.getUnrolled() > 1 &&
      (!nest.canUnroll() || loops.back().size != schedule.getUnrolled()))
    return kernel.emitOpError("cannot unroll its innermost loop ")
           << schedule.getUnrolled() << " times";
  ArrayRef<Loop> inner = loops.drop_front(schedule.getVectorLoop() + 1);
  if (isOrdered(kernel) && loops[schedule.getVectorLoop()].swept &&
      llvm::any_of(inner, [](const Loop &loop) { return loop.swept; }))
    return kernel.emitOpError(
        "would combine out of order along this vector_loop");
  if (schedule.getStaged() &&
      (machine.hasTeams() || !nest.canStage(schedule.getVectorLoop())))
    return kernel.emitOpError("cannot be staged along this vector_loop");
  if (machine.hasTeams() && schedule.getPanel() > 1)
    return kernel.emitOpError("cannot have a panel on a GPU");
  return success();
}

namespace {
struct SchedulePass : impl::SchedulePassBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    std::unique_ptr<Machine> machine = Machine::create(target, getOperation());
    if (!machine)
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<KernelOp>()) {
      if (!kernel.getLoops()) {
        kernel.emitOpError("has no loops; run --scanfold-plan-layouts first");
        return signalPassFailure();
      }
      LoopNest nest(kernel);
      if (!kernel.getSchedule())
        kernel.setScheduleAttr(machine->chooseSchedule(nest));
      if (failed(checkSchedule(nest, *machine)))
        return signalPassFailure();
    }
  }
};
} // namespace

} // namespace mlir::scanfold
