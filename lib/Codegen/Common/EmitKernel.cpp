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
// A loop that the schedule makes trivial folds away. When rows are split, a
// phase runs one sweep, and earlier sweeps merge their chunks' partial states.

#include "EmitKernel.h"

#include "Accumulator.h"
#include "Operands.h"
#include "Stages.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::scanfold {

/// Two rows of this many elements still fit in the caches near a core.
constexpr int64_t kCachedRowLength = 1 << 17;
constexpr int64_t kNarrowPanelTiles = 16, kNarrowPanelBurst = 16;

namespace {

/// Consecutive steps of a sweep. The first `whole` of them have all their
/// lanes.
struct Steps {
  Int first, count, whole;
};

class KernelEmitter {
public:
  KernelEmitter(CodeBuilder &builder, Machine &machine, const Frame &frame,
                const Tiling &tiling, const Stages &stages,
                EmittedKernel &result)
      : builder(builder), machine(machine), frame(frame), tiling(tiling),
        stages(stages), result(result),
        scope{builder, machine, tiling, frame, Widener(builder)},
        operands(builder, machine, tiling, frame),
        extents(operands.getExtents()), work(tiling.getWork(extents)),
        indices(extents.size()),
        numInputs(tiling.getKernel().getInputs().size()) {}

  void emit();

private:
  void forEachPanel(function_ref<void()> body);
  void forEachTile(function_ref<void()> body);
  void emitSweep(const Sweep &sweep, Int merging);
  Steps getSteps(Int first, Int limit, Int most) const;
  void forEachRun(Int first, Int count, const Counter *stop,
                  function_ref<void(Int run, Steps steps)> body);
  void emitRun(const Sweep &sweep, Steps steps);
  void emitBurst(const Sweep &sweep, Steps steps);
  void emitStep(const Sweep &sweep, Int step, bool whole);
  void prefetch(const Sweep &sweep, const Point &point);
  void emitEpilogue();
  void evaluate(const Slice &slice, const Point &point, Value live = {});
  void check(RequireOp op, const Point &point);
  SmallVector<Prefix *> getPrefixes(const Sweep &sweep);

  /// How many of the tile's rows exist.
  Int countRows() const {
    return tiling.isAcrossRows()
               ? min(extents[*tiling.line] - indices[*tiling.line],
                     tiling.lanes)
               : 1;
  }
  Int usesWholeVectors();
  /// Emits `body` for the current tile's rows, as a whole vector or a partial.
  void atRows(function_ref<void(const Point &)> body);

  CodeBuilder &builder;
  Machine &machine;
  const Frame &frame;
  const Tiling &tiling;
  const Stages &stages;
  EmittedKernel &result;
  Scope scope;
  Operands operands;
  ArrayRef<Int> extents;
  Tiling::Work work;
  /// The current index of each loop.
  SmallVector<Int> indices;
  unsigned numInputs;

  DenseMap<Operation *, std::unique_ptr<Fold>> folds;
  DenseMap<Operation *, std::unique_ptr<Prefix>> prefixes;
  Int wholeRows, aligned, sweepSteps, wholeSteps, sweepRuns;
  Int lineNumber, firstTile, numTiles;
};

} // namespace

void KernelEmitter::check(RequireOp op, const Point &point) {
  auto *known = llvm::find(result.messages, op.getMessage());
  int64_t code = known - result.messages.begin() + 1;
  if (known == result.messages.end())
    result.messages.push_back(op.getMessage());

  for (Value holds : scope.widener.lookup(op.getCondition())) {
    if (int64_t lanes = getLanes(holds)) {
      Value unused = builder.broadcast(builder.getCondition(1), lanes);
      holds = arith::SelectOp::create(
          builder, builder.getMask(point.count.value_or(lanes), lanes), holds,
          unused);
      holds = vector::ReductionOp::create(builder, vector::CombiningKind::AND,
                                          holds);
    }
    builder.ifThen(!builder.wrap(holds) && point.count.value_or(1), [&] {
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
      prefixes[op]->addStep(live, /*totalOnly=*/false);
    else if (auto index = dyn_cast<IndexOp>(op))
      scope.widener.bind(index.getResult(), operands.getIndex(index, point));
    else if (auto require = dyn_cast<RequireOp>(op))
      check(require, point);
    else
      scope.widener.emit(op);
  }
}

Int KernelEmitter::usesWholeVectors() {
  if (!tiling.isAcrossRows())
    return aligned;
  Int rows = extents[*tiling.line];
  if (rows.getConstant() && (rows % tiling.lanes).is(0))
    return aligned;
  // Threads that exchange states cannot be in different loops.
  if (machine.hasTeams() && !stages.sweeps.empty())
    return aligned && !(rows % tiling.lanes);
  return aligned && equal(countRows(), tiling.lanes);
}

void KernelEmitter::atRows(function_ref<void(const Point &)> body) {
  if (!tiling.isAcrossRows())
    return body({indices});
  builder.ifThen(
      usesWholeVectors(), [&] { body({indices}); },
      [&] { body({indices, countRows()}); });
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

/// The first sweep of a row waits for memory, and the later ones compute, so
/// the second fetches the next row.
void KernelEmitter::prefetch(const Sweep &sweep, const Point &point) {
  auto mains = llvm::make_filter_range(
      stages.sweeps, [](const Sweep &each) { return each.totals.empty(); });
  bool isSecond =
      llvm::hasNItemsOrMore(mains, 2) && &*std::next(mains.begin()) == &sweep;
  Int isCached = isSecond && !tiling.isAcrossRows() &&
                 tiling.outerSwept.empty() && wholeRows &&
                 work.sweepLength <= kCachedRowLength;
  for (BlockArgument argument : sweep.perElement.loads)
    operands.prefetch(argument.getArgNumber(), point, isCached);
}

void KernelEmitter::emitStep(const Sweep &sweep, Int step, bool whole) {
  Int length = tiling.getStepLength();
  Int position = (step * frame.teamSize + frame.teamRank) * length;
  Point point{indices};
  Value live;
  if (!whole) {
    Int inside = min(work.sweepLength - position, length);
    if (machine.hasTeams()) {
      inside = max(inside, 0);
      position = min(position, work.sweepLength - 1);
    }
    if (!tiling.isAcrossRows()) {
      point.count = inside;
      live = builder.getMask(inside, tiling.lanes);
    } else if (machine.hasTeams()) {
      point.count = inside * countRows();
      live = builder.getCondition(inside);
    } else {
      point.count = countRows();
    }
  }
  if (tiling.sweep)
    point.indices[*tiling.sweep] = position;

  if (whole)
    prefetch(sweep, point);
  unsigned parking = numInputs + stages.parkedIn;
  if (sweep.unparks)
    scope.widener.bind(stages.parked, operands.load(parking, point));
  evaluate(sweep.perElement, point, live);
  if (sweep.parks)
    operands.store(parking, scope.widener.lookup(stages.parked), point,
                   AfterStore::Reuse);

  for (FoldOp op : sweep.folds)
    folds[op]->addStep(live);
  for (PrefixOp op : sweep.totals)
    prefixes[op]->addStep(live, /*totalOnly=*/true);
  AfterStore next = tiling.isAcrossRows() && tiling.sweep
                        ? AfterStore::AnotherRow
                        : AfterStore::ItsNeighbour;
  for (unsigned index : sweep.stores)
    operands.store(
        numInputs + index, scope.widener.lookup(stages.getStored(index)), point,
        sweep.unparks && index == stages.parkedIn ? AfterStore::Reuse : next);
}

void KernelEmitter::emitBurst(const Sweep &sweep, Steps steps) {
  for (FoldOp op : sweep.folds)
    folds[op]->enterBurst();
  for (Prefix *prefix : getPrefixes(sweep))
    prefix->enterBurst();

  auto emitSteps = [&](Int first, Int count, bool whole) {
    builder.repeat(first, count,
                   [&](Int step) { emitStep(sweep, step, whole); });
  };
  if (tiling.isAcrossRows() && !machine.hasTeams()) {
    atRows([&](const Point &rows) {
      evaluate(sweep.perRow, rows);
      emitSteps(steps.first, steps.count, !rows.count);
    });
  } else {
    evaluate(sweep.perRow, {indices, countRows()});
    Int whole = select(usesWholeVectors(), steps.whole, 0);
    emitSteps(steps.first, whole, true);
    // One thread has one partial step at most, and its mask serves every row.
    if (machine.hasTeams())
      emitSteps(steps.first + whole, steps.count - whole, false);
    else
      builder.ifThen(whole < steps.count,
                     [&] { emitStep(sweep, wholeSteps, false); });
  }

  for (FoldOp op : sweep.folds)
    folds[op]->leaveBurst();
  for (Prefix *prefix : getPrefixes(sweep))
    prefix->leaveBurst();
}

Steps KernelEmitter::getSteps(Int first, Int limit, Int most) const {
  Int count = min(limit - first, most);
  return {first, count, max(min(wholeSteps - first, count), 0)};
}

void KernelEmitter::emitRun(const Sweep &sweep, Steps steps) {
  int64_t burst = tiling.schedule.getBurst();
  if (burst >= tiling.getRunSteps())
    return forEachTile([&] { emitBurst(sweep, steps); });
  // The rows of a narrow panel lie close together, and make one stream.
  Int isNarrow = numTiles <= kNarrowPanelTiles;
  Int length = select(isNarrow, kNarrowPanelBurst, burst);
  Int bursts = select(isNarrow, ceilDiv(steps.count, kNarrowPanelBurst),
                      ceilDiv(steps.count, burst));
  builder.repeat(0, bursts, [&](Int number) {
    Steps some = getSteps(steps.first + number * length,
                          steps.first + steps.count, length);
    forEachTile([&] { emitBurst(sweep, some); });
  });
}

/// Each run works out the next one's steps. The first one's are then the same
/// for every row, and a short row spends nothing on them.
void KernelEmitter::forEachRun(Int first, Int count, const Counter *stop,
                               function_ref<void(Int, Steps)> body) {
  int64_t length = tiling.getRunSteps();
  bool oneSweep = tiling.outerSwept.empty();
  Int firstInSweep = oneSweep ? first : first % max(sweepRuns, 1);
  Steps steps = getSteps(firstInSweep * length, sweepSteps, length);
  if (oneSweep && count.is(1))
    return body(first, steps);

  Counter begin(builder, steps.first), size(builder, steps.count),
      whole(builder, steps.whole);
  auto grid = llvm::map_to_vector(tiling.outerSwept,
                                  [&](unsigned loop) { return extents[loop]; });
  grid.push_back(sweepRuns);
  forEachPoint(
      builder, grid, first, count,
      [&](Int run, ArrayRef<Int> point) {
        for (auto [loop, index] : llvm::zip_first(tiling.outerSwept, point))
          indices[loop] = index;
        body(run, {begin.get(), size.get(), whole.get()});
        builder.ifThen(!equal(run + 1, first + count), [&] {
          Int next = begin.get() + length;
          steps = getSteps(select(oneSweep || next < sweepSteps, next, 0),
                           sweepSteps, length);
          begin.set(steps.first);
          size.set(steps.count);
          whole.set(steps.whole);
        });
      },
      stop);
  for (unsigned loop : tiling.outerSwept)
    indices[loop] = 0;
}

void KernelEmitter::emitSweep(const Sweep &sweep, Int merging) {
  SmallVector<Prefix *> active = getPrefixes(sweep);
  forEachTile([&] {
    for (FoldOp op : sweep.folds)
      folds[op]->start();
    for (auto [index, prefix] : llvm::enumerate(active))
      prefix->start(/*afterEarlierChunks=*/index + sweep.totals.size() <
                    active.size());
  });

  Int runs = work.sweeps * sweepRuns;
  Int first = select(wholeRows || merging, 0, frame.chunk * frame.chunkRuns);
  Int count = select(wholeRows, runs, min(runs - first, frame.chunkRuns));
  count = select(merging, ceilDiv(frame.chunks, frame.teamSize), count);

  // Once `any` or `all` is decided, the rest of the row need not be read.
  bool maySkip = sweep.onlyFolds() && sweep.folds.size() == 1 &&
                 folds[sweep.folds[0]]->canSettle() && !machine.hasTeams() &&
                 tiling.schedule.getPanel() == 1;
  Counter settled(builder, 0);
  forEachRun(
      first, count, maySkip ? &settled : nullptr, [&](Int run, Steps steps) {
        auto takePartials = [&] {
          for (FoldOp op : sweep.folds)
            folds[op]->takePartial(run * frame.teamSize + frame.teamRank);
        };
        builder.ifThen(
            merging, [&] { forEachTile(takePartials); },
            [&] { emitRun(sweep, steps); });

        Int isLast = equal(run + 1, first + count);
        if (maySkip) {
          settled.set(folds[sweep.folds[0]]->isSettled());
          isLast = isLast || settled.get();
        }
        forEachTile([&] {
          for (FoldOp op : sweep.folds)
            folds[op]->endRun(run - first, isLast);
          builder.ifThen(!isLast, [&] {
            for (Prefix *prefix : active)
              prefix->endRun(run);
          });
        });
      });
  forEachTile([&] {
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
                     scope.widener.lookup(stages.getStored(index)), point,
                     AfterStore::ItsNeighbour);
  });
}

void KernelEmitter::forEachTile(function_ref<void()> body) {
  builder.repeat(0, numTiles, [&](Int tile) {
    scope.tileInPanel = tile;
    scope.tile = lineNumber * work.lineTiles + firstTile + tile;
    if (tiling.line)
      indices[*tiling.line] = (firstTile + tile) * tiling.getTileRows();
    body();
  });
}

void KernelEmitter::forEachPanel(function_ref<void()> body) {
  bool single = tiling.schedule.getPanel() == 1 || work.lineTiles.is(1);
  Int panelTiles = single ? 1 : frame.panelTiles;
  Int linePanels = ceilDiv(work.lineTiles, panelTiles);
  Int first = frame.first;
  if (machine.hasTeams())
    first = min(first, work.lines * linePanels - 1);
  Int end = first + frame.count;

  auto grid = llvm::map_to_vector(tiling.outerKept,
                                  [&](unsigned loop) { return extents[loop]; });
  bool oneLine = grid.empty() || frame.count.is(1);
  Int firstLine = grid.empty() ? 0 : first / linePanels;
  Int numLines = oneLine ? 1 : ceilDiv(end, linePanels) - firstLine;
  forEachPoint(
      builder, grid, firstLine, numLines, [&](Int line, ArrayRef<Int> point) {
        lineNumber = line;
        for (auto [loop, index] : llvm::zip_equal(tiling.outerKept, point))
          indices[loop] = index;
        Int begin = max(first - line * linePanels, 0);
        Int count = oneLine ? frame.count
                            : min(end - line * linePanels, linePanels) - begin;
        if (linePanels.is(1))
          std::tie(begin, count) = std::pair(0, 1);
        builder.repeat(begin, count, [&](Int panel) {
          firstTile = panel * panelTiles;
          numTiles = single ? 1 : min(work.lineTiles - firstTile, panelTiles);
          body();
        });
      });
}

void KernelEmitter::emit() {
  evaluate(stages.uniform, {indices});
  for (Operation &op : tiling.getKernel().getOps()) {
    if (auto fold = dyn_cast<FoldOp>(op))
      folds[&op] = std::make_unique<Fold>(scope, fold);
    else if (auto prefix = dyn_cast<PrefixOp>(op))
      prefixes[&op] = std::make_unique<Prefix>(scope, prefix);
  }

  wholeRows = tiling.sweep ? equal(frame.phase, sfrt::kWholeRows) : 1;
  aligned = operands.areAligned();
  Int teamLength = frame.teamSize * tiling.getStepLength();
  sweepSteps = ceilDiv(work.sweepLength, teamLength);
  wholeSteps = work.sweepLength / teamLength;
  sweepRuns = ceilDiv(sweepSteps, tiling.getRunSteps());

  forEachPanel([&] {
    for (auto [number, sweep] : llvm::enumerate(stages.sweeps)) {
      auto phase = int64_t(number);
      Int sweeping =
          select(wholeRows, sweep.totals.empty(), equal(frame.phase, phase));
      Int merging = !sweep.folds.empty() && !wholeRows && frame.phase > phase;
      builder.ifThen(sweeping || merging, [&] { emitSweep(sweep, merging); });
    }
    Int isLastPhase =
        wholeRows || equal(frame.phase, std::ssize(stages.sweeps));
    builder.ifThen(stages.hasEpilogue() && isLastPhase && !frame.teamRank,
                   [&] { forEachTile([&] { emitEpilogue(); }); });
  });
  result.traits.partialBytes = scope.partialBytes;
  result.traits.workspaceBytes = scope.workspaceBytes;
}

/// What the runtime needs to know to divide the work.
static sfrt::Kernel describe(const Tiling &tiling, const Stages &stages) {
  KernelOp kernel = tiling.getKernel();
  sfrt::Kernel traits{};
  traits.numOperands = std::ssize(tiling.getWords());
  traits.numSweeps = tiling.sweep ? std::ssize(stages.sweeps) : 0;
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

FailureOr<EmittedKernel> emitKernel(Machine &machine, const Tiling &tiling,
                                    std::string name) {
  KernelOp kernel = tiling.getKernel();
  // A GPU's surplus threads store what others do, so they must not read it.
  Stages stages(kernel, /*mayPark=*/!machine.hasTeams());
  if (failed(stages.verify()))
    return failure();
  EmittedKernel result{std::move(name), describe(tiling, stages)};
  machine.emitFunction(
      kernel->getParentOfType<ModuleOp>(), kernel.getLoc(), result.name,
      result.traits.numOperands, [&](CodeBuilder &builder, Frame frame) {
        if (!tiling.sweep)
          std::tie(frame.teamSize, frame.teamRank) = std::pair(1, 0);
        KernelEmitter(builder, machine, frame, tiling, stages, result).emit();
      });
  return result;
}

} // namespace mlir::scanfold
