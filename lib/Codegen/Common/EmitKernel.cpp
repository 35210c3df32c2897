// Emits a kernel's function, for any machine. In full, it is:
//
//   for each panel of the task
//     for each sweep
//       for each run of the row, or of the task's chunk
//         for each burst of the run
//           for each tile of the panel
//             for each step: whole vectors, then partial ones
//     for each tile of the panel: the epilogue
//
// A staged tile is transposed first, and may have a kept loop inside it.
// A loop that the schedule makes trivial folds away. When rows are split, a
// phase runs one sweep, and earlier sweeps merge their chunks' partial states.

#include "EmitKernel.h"

#include "Accumulator.h"
#include "KernelTraits.h"
#include "Staging.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::scanfold {

namespace {

class KernelEmitter {
public:
  KernelEmitter(CodeBuilder &builder, Machine &machine, const Frame &frame,
                const Tiling &tiling, const Stages &stages,
                EmittedKernel &result)
      : builder(builder), machine(machine), frame(frame), tiling(tiling),
        stages(stages), result(result),
        operands(builder, machine, tiling, frame),
        traversal(builder, machine, tiling, frame, operands.getExtents()),
        scope{builder,          machine,
              tiling,           frame,
              operands,         traversal,
              Widener(builder), Workspace(builder, frame.workspace)},
        numInputs(tiling.getKernel().getInputs().size()),
        parking(tiling.getKernel().getMaps().size()) {}

  void emit();

private:
  void emitPanel();
  void emitSweep(const Sweep &sweep, Int merging);
  void emitBurst(const Sweep &sweep, Steps steps);
  void emitSteps(const Sweep &sweep, Int first, Int count, bool whole);
  void emitStep(const Sweep &sweep, Int step, bool whole);
  void prefetch(const Sweep &sweep, const Point &point);
  void emitEpilogue();
  void evaluate(const Slice &slice, const Point &point, Value live = {});
  void check(RequireOp op, const Point &point);
  SmallVector<Prefix *> getPrefixes(const Sweep &sweep);

  Int getParkingDistance();
  Int usesWholeVectors();
  /// Emits `body` for the current tile's rows, as a whole vector or a partial.
  void atRows(function_ref<void(const Point &)> body);

  CodeBuilder &builder;
  Machine &machine;
  const Frame &frame;
  const Tiling &tiling;
  const Stages &stages;
  EmittedKernel &result;
  Operands operands;
  Traversal traversal;
  Scope scope;
  unsigned numInputs;
  /// A further operand, for where the parked value waits.
  unsigned parking;

  DenseMap<Operation *, std::unique_ptr<Fold>> folds;
  DenseMap<Operation *, std::unique_ptr<Prefix>> prefixes;
  std::optional<Staging> staging;
  Int wholeRows, aligned;
};

} // namespace

void KernelEmitter::check(RequireOp op, const Point &point) {
  auto *known = llvm::find(result.messages, op.getMessage());
  int64_t code = known - result.messages.begin() + 1;
  if (known == result.messages.end())
    result.messages.push_back(op.getMessage());

  std::optional<Int> count = staging ? traversal.countRows() : point.count;
  for (Value holds : scope.widener.lookup(op.getCondition())) {
    if (int64_t lanes = getLanes(holds)) {
      Value unused = builder.broadcast(builder.getCondition(1), lanes);
      holds = arith::SelectOp::create(
          builder, builder.getMask(count.value_or(lanes), lanes), holds,
          unused);
      holds = vector::ReductionOp::create(builder, vector::CombiningKind::AND,
                                          holds);
    }
    builder.ifThen(!builder.wrap(holds) && count.value_or(1), [&] {
      builder.store(arith::ConstantIntOp::create(builder, code, 32),
                    frame.failure, 4);
    });
  }
}

void KernelEmitter::evaluate(const Slice &slice, const Point &point,
                             Value live) {
  for (BlockArgument argument : slice.loads)
    scope.widener.bind(argument, operands.load(argument.getArgNumber(), point));
  for (Operation *op : slice.ops) {
    if (isa<FoldOp>(op))
      folds[op]->bindResults();
    else if (isa<PrefixOp>(op))
      prefixes[op]->addStep(tiling.sweep ? point.indices[*tiling.sweep] : 0,
                            live, /*totalOnly=*/false);
    else if (auto index = dyn_cast<IndexOp>(op))
      scope.widener.bind(index.getResult(), operands.getIndex(index, point));
    else if (auto require = dyn_cast<RequireOp>(op))
      check(require, point);
    else
      scope.widener.emit(op);
  }
}

/// Rows that are swept one at a time all park in the last of them. That stays
/// in the cache, and the others' results can then bypass it.
Int KernelEmitter::getParkingDistance() {
  if (tiling.isAcrossRows() || !tiling.line || tiling.schedule.getPanel() > 1)
    return 0;
  return select(wholeRows && frame.stream, traversal.panelsLeftInLine, 0);
}

Int KernelEmitter::usesWholeVectors() {
  if (!tiling.isAcrossRows() || staging)
    return aligned;
  Int rows = traversal.extents[*tiling.line];
  if (rows.getConstant() && (rows % tiling.lanes).is(0))
    return aligned;
  // Threads that exchange states cannot be in different loops.
  if (machine.hasTeams() && !stages.sweeps.empty())
    return aligned && !(rows % tiling.lanes);
  return aligned && equal(traversal.countRows(), tiling.lanes);
}

void KernelEmitter::atRows(function_ref<void(const Point &)> body) {
  if (!tiling.isAcrossRows())
    return body({traversal.indices});
  builder.ifThen(
      usesWholeVectors(), [&] { body({traversal.indices}); },
      [&] { body({traversal.indices, traversal.countRows()}); });
}

SmallVector<Prefix *> KernelEmitter::getPrefixes(const Sweep &sweep) {
  SmallVector<Prefix *> found;
  for (Operation *op : sweep.perElement.ops)
    if (isa<PrefixOp>(op))
      found.push_back(prefixes[op].get());
  for (PrefixOp op : sweep.totals)
    found.push_back(prefixes[op].get());
  return found;
}

void KernelEmitter::prefetch(const Sweep &sweep, const Point &point) {
  auto mains = llvm::make_filter_range(
      stages.sweeps, [](const Sweep &each) { return each.totals.empty(); });
  Asker asker = Asker::Only;
  if (llvm::hasNItemsOrMore(mains, 2))
    asker = &*std::next(mains.begin()) == &sweep ? Asker::Second : Asker::Other;
  for (BlockArgument argument : sweep.perElement.loads)
    if (!staging)
      operands.prefetch(argument.getArgNumber(), point, asker, wholeRows);
    else if (asker != Asker::Other)
      staging->prefetch(argument.getArgNumber(), point);
}

void KernelEmitter::emitStep(const Sweep &sweep, Int step, bool whole) {
  Int length = tiling.getStepLength();
  Int position = traversal.getPosition(step);
  Point point{traversal.indices};
  Value live;
  if (!whole) {
    Int inside = min(traversal.work.sweepLength - position, length);
    if (machine.hasTeams()) {
      inside = max(inside, 0);
      position = min(position, traversal.work.sweepLength - 1);
    }
    if (!tiling.isAcrossRows()) {
      point.count = inside;
      live = builder.getMask(inside, tiling.lanes);
    } else if (machine.hasTeams()) {
      point.count = inside * traversal.countRows();
      live = builder.getCondition(inside);
    } else {
      point.count = traversal.countRows();
    }
  }
  if (tiling.sweep)
    point.indices[*tiling.sweep] = position;

  if (whole)
    prefetch(sweep, point);
  if (sweep.unparks)
    scope.widener.bind(stages.parked, operands.load(parking, point));
  evaluate(sweep.perElement, point, live);
  if (sweep.parks)
    operands.store(parking, scope.widener.lookup(stages.parked), point,
                   {.isCached = 1});

  for (FoldOp op : sweep.folds)
    folds[op]->addStep(step & (tiling.getRunSteps() - 1), live);
  for (PrefixOp op : sweep.totals)
    prefixes[op]->addStep(position, live, /*totalOnly=*/true);
  for (unsigned index : sweep.stores)
    operands.store(numInputs + index,
                   scope.widener.lookup(stages.getStored(index)), point,
                   {.hasNeighbours = !tiling.isAcrossRows() || !tiling.sweep,
                    .isCached = sweep.unparks && index == stages.parkedIn &&
                                !getParkingDistance()});
}

void KernelEmitter::emitSteps(const Sweep &sweep, Int first, Int count,
                              bool whole) {
  auto body = [&](Int step) { emitStep(sweep, step, whole); };
  if (!whole || !tiling.sweep || machine.hasTeams())
    return builder.repeat(first, count, body);
  SmallVector<unsigned> moving;
  for (BlockArgument argument : sweep.perElement.loads)
    moving.push_back(argument.getArgNumber());
  for (unsigned index : sweep.stores)
    moving.push_back(numInputs + index);
  if (sweep.parks || sweep.unparks)
    moving.push_back(parking);
  Point start{traversal.indices};
  start.indices[*tiling.sweep] = traversal.getPosition(first);
  operands.walk(moving, start, tiling.getStepLength(), first, count, body);
}

void KernelEmitter::emitBurst(const Sweep &sweep, Steps steps) {
  for (FoldOp op : sweep.folds)
    folds[op]->enterBurst();
  for (Prefix *prefix : getPrefixes(sweep))
    prefix->enterBurst();

  if (tiling.isAcrossRows() && !machine.hasTeams()) {
    atRows([&](const Point &rows) {
      evaluate(sweep.perRow, rows);
      emitSteps(sweep, steps.first, steps.count, !rows.count);
    });
  } else {
    evaluate(sweep.perRow, {traversal.indices, traversal.countRows()});
    Int whole = select(usesWholeVectors(), steps.whole, 0);
    emitSteps(sweep, steps.first, whole, true);
    // One thread has one partial step at most, and its mask serves every row.
    if (machine.hasTeams())
      emitSteps(sweep, steps.first + whole, steps.count - whole, false);
    else if (!(traversal.work.sweepLength.getConstant() &&
               (traversal.work.sweepLength % tiling.lanes).is(0)))
      builder.ifThen(whole < steps.count,
                     [&] { emitStep(sweep, traversal.wholeSteps, false); });
  }

  Point startOfRun{traversal.indices};
  if (tiling.sweep)
    startOfRun.indices[*tiling.sweep] =
        traversal.getPosition(steps.first & -tiling.getRunSteps());
  for (FoldOp op : sweep.folds)
    folds[op]->leaveBurst(startOfRun);
  for (Prefix *prefix : getPrefixes(sweep))
    prefix->leaveBurst();
}

void KernelEmitter::emitSweep(const Sweep &sweep, Int merging) {
  SmallVector<Prefix *> active = getPrefixes(sweep);
  traversal.forEachTile([&] {
    for (FoldOp op : sweep.folds)
      folds[op]->start();
    for (auto [index, prefix] : llvm::enumerate(active))
      prefix->start(/*afterEarlierChunks=*/index + sweep.totals.size() <
                    active.size());
  });

  Int runs = traversal.countRuns();
  Int first = select(wholeRows || merging, 0, frame.chunk * frame.chunkRuns);
  Int count =
      select(wholeRows, runs, min(runs - first, frame.span * frame.chunkRuns));
  count = select(merging, ceilDiv(frame.chunks, frame.teamSize), count);

  // Once `any` or `all` is decided, the rest of the row need not be read.
  bool maySkip = sweep.onlyFolds() && sweep.folds.size() == 1 &&
                 folds[sweep.folds[0]]->canSettle() && !machine.hasTeams() &&
                 tiling.schedule.getPanel() == 1;
  Counter settled(builder, 0);
  traversal.forEachRun(
      first, count, maySkip ? &settled : nullptr, [&](Int run, Steps steps) {
        auto takePartials = [&] {
          for (FoldOp op : sweep.folds)
            folds[op]->takePartial(run * frame.teamSize + frame.teamRank);
        };
        builder.ifThen(
            merging, [&] { traversal.forEachTile(takePartials); },
            [&] {
              traversal.forEachBurst(steps, [&](Steps burst) {
                traversal.forEachTile([&] { emitBurst(sweep, burst); });
              });
            });

        Int isLast = equal(run + 1, first + count);
        if (maySkip) {
          settled.set(folds[sweep.folds[0]]->isSettled());
          isLast = isLast || settled.get();
        }
        traversal.forEachTile([&] {
          for (FoldOp op : sweep.folds)
            folds[op]->endRun(run - first, isLast);
          builder.ifThen(!isLast, [&] {
            for (Prefix *prefix : active)
              prefix->endRun(run);
          });
        });
      });
  traversal.forEachTile([&] {
    for (FoldOp op : sweep.folds)
      folds[op]->finish(/*isPartial=*/!(wholeRows || merging));
    for (PrefixOp op : sweep.totals)
      prefixes[op]->storeTotal();
  });
}

void KernelEmitter::emitEpilogue() {
  atRows([&](const Point &point) {
    if (stages.sweeps.empty() && !point.count)
      for (BlockArgument argument : stages.epilogue.loads)
        operands.prefetch(argument.getArgNumber(), point);
    evaluate(stages.epilogue, point);
    for (unsigned index : stages.rowStores)
      operands.store(numInputs + index,
                     scope.widener.lookup(stages.getStored(index)), point, {});
  });
}

void KernelEmitter::emitPanel() {
  if (stages.parked)
    operands.setAlias(parking, numInputs + stages.parkedIn,
                      getParkingDistance());
  for (auto [number, sweep] : llvm::enumerate(stages.sweeps)) {
    auto phase = int64_t(number);
    Int sweeping =
        select(wholeRows, sweep.totals.empty(), equal(frame.phase, phase));
    Int merging = !sweep.folds.empty() && !wholeRows && frame.phase > phase;
    builder.ifThen(sweeping || merging, [&] { emitSweep(sweep, merging); });
  }
  Int isLastPhase = wholeRows || equal(frame.phase, std::ssize(stages.sweeps));
  builder.ifThen(stages.hasEpilogue() && isLastPhase && !frame.teamRank,
                 [&] { traversal.forEachTile([&] { emitEpilogue(); }); });
}

void KernelEmitter::emit() {
  evaluate(stages.uniform, {traversal.indices});
  for (Operation &op : tiling.getKernel().getOps()) {
    if (auto fold = dyn_cast<FoldOp>(op))
      folds[&op] = std::make_unique<Fold>(scope, fold);
    else if (auto prefix = dyn_cast<PrefixOp>(op))
      prefixes[&op] = std::make_unique<Prefix>(scope, prefix);
  }

  wholeRows = tiling.sweep ? equal(frame.phase, sfrt::kWholeRows) : 1;
  aligned = operands.areAligned();

  if (tiling.isStaged())
    staging.emplace(builder, machine, tiling, frame, operands, scope.workspace);
  traversal.forEachPanel([&] {
    if (!staging)
      return emitPanel();
    traversal.forEachTile([&] {
      staging->withTile(traversal.indices, traversal.countRows(), [&] {
        traversal.forEachInsideTile([&] { emitPanel(); });
      });
    });
  });
  result.traits.partialBytes = scope.partialBytes;
  result.traits.workspaceBytes = scope.workspace.getBytes();
}

FailureOr<EmittedKernel> emitKernel(Machine &machine, const Tiling &tiling,
                                    std::string name) {
  KernelOp kernel = tiling.getKernel();
  // A GPU's surplus threads store what others do, so they must not read it.
  Stages stages(kernel, /*mayPark=*/!machine.hasTeams());
  if (failed(stages.verify()))
    return failure();
  EmittedKernel result{std::move(name), getKernelTraits(tiling, stages)};
  machine.emitFunction(
      kernel->getParentOfType<ModuleOp>(), kernel.getLoc(), result.name,
      result.traits.numOperands, [&](CodeBuilder &builder, Frame frame) {
        if (!tiling.sweep)
          std::tie(frame.teamSize, frame.teamRank) = std::pair(1, 0);
        if (tiling.isStaged())
          std::tie(frame.phase, frame.chunk) = std::pair(sfrt::kWholeRows, 0);
        KernelEmitter(builder, machine, frame, tiling, stages, result).emit();
      });
  return result;
}

} // namespace mlir::scanfold
