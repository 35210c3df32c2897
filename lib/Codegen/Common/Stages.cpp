// Divides a kernel's body into the sweeps that compute it.

#include "Stages.h"

#include "Strides.h"
#include "Widen.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::scanfold {

/// Fewer operations than this cost less than a store and a load.
constexpr size_t kWorthParking = 10;

Value Stages::getStored(unsigned result) const {
  return KernelOp(kernel).getBody().front().getTerminator()->getOperand(result);
}

Stages::Place Stages::getPlace(Value value) const {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return places.lookup(value.getDefiningOp());
  KernelOp op = kernel;
  unsigned index = argument.getArgNumber();
  if (!isa<TensorType>(op.getInputs()[index].getType()))
    return {};
  return {op.isPerElement(index) ? Varies::PerElement : Varies::PerRow};
}

Stages::Place Stages::joinPlaces(ValueRange values) const {
  Place joined;
  for (Value value : values) {
    Place place = getPlace(value);
    joined.varies = std::max(joined.varies, place.varies);
    std::tie(joined.stage, joined.depth) =
        std::max(std::pair(joined.stage, joined.depth),
                 std::pair(place.stage, place.depth));
  }
  return joined;
}

Stages::Place Stages::classify(Operation *op) const {
  Place place = joinPlaces(op->getOperands());
  if (isa<FoldOp>(op))
    return {Varies::PerRow, place.stage + 1};
  if (isa<PrefixOp>(op))
    return {Varies::PerElement, place.stage, place.depth + 1};
  if (isa<RequireOp>(op))
    place.varies = std::max(place.varies, Varies::PerRow);
  if (auto index = dyn_cast<IndexOp>(op)) {
    auto isSwept = [&](int64_t axis) { return KernelOp(kernel).isSwept(axis); };
    return {llvm::any_of(index.getAxes(), isSwept) ? Varies::PerElement
                                                   : Varies::PerRow};
  }
  return place;
}

/// Finds what `values` and `ops` need, short of folds and of `stop`.
void Stages::collect(ArrayRef<Value> values, ArrayRef<Operation *> ops,
                     Value stop, Slice &perRow, Slice &perElement) const {
  DenseSet<Value> needed(values.begin(), values.end());
  Block &body = KernelOp(kernel).getBody().front();
  auto isNeeded = [&](Value value) {
    return value != stop && needed.contains(value);
  };
  auto getSlice = [&](Place place) -> Slice & {
    return place.varies == Varies::PerRow ? perRow : perElement;
  };
  perRow = perElement = {};
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    Place place = places.lookup(&op);
    if (place.varies == Varies::Never ||
        (llvm::none_of(op.getResults(), isNeeded) &&
         !llvm::is_contained(ops, &op)))
      continue;
    getSlice(place).ops.push_back(&op);
    if (!isa<FoldOp>(op))
      needed.insert_range(op.getOperands());
  }
  std::reverse(perRow.ops.begin(), perRow.ops.end());
  std::reverse(perElement.ops.begin(), perElement.ops.end());
  for (BlockArgument argument : body.getArguments())
    if (isNeeded(argument) && getPlace(argument).varies != Varies::Never)
      getSlice(getPlace(argument)).loads.push_back(argument);
}

/// Computes the sweep's slices from its jobs, keeping the checks that it has.
void Stages::fill(Sweep &sweep) const {
  SmallVector<Value> values;
  for (FoldOp fold : sweep.folds)
    llvm::append_range(values, fold.getInputs());
  for (PrefixOp prefix : sweep.totals)
    llvm::append_range(values, prefix.getInputs());
  for (unsigned result : sweep.stores)
    values.push_back(getStored(result));
  auto checks =
      llvm::filter_to_vector(sweep.perElement.ops, llvm::IsaPred<RequireOp>);
  collect(values, checks, sweep.unparks ? parked : Value(), sweep.perRow,
          sweep.perElement);
}

void Stages::addSweeps(unsigned stage) {
  std::vector<Sweep> totals;
  Sweep main;
  for (Operation &op : kernel.getOps()) {
    Place place = places.lookup(&op);
    if (isa<FoldOp>(op) && place.stage == stage + 1)
      main.folds.push_back(cast<FoldOp>(op));
    if (place.stage != stage || place.varies != Varies::PerElement)
      continue;
    if (isa<RequireOp>(op))
      main.perElement.ops.push_back(&op);
    if (auto prefix = dyn_cast<PrefixOp>(op)) {
      totals.resize(std::max<size_t>(totals.size(), place.depth));
      totals[place.depth - 1].totals.push_back(prefix);
    }
  }
  for (unsigned result : llvm::seq(kernel.getNumResults()))
    if (!llvm::is_contained(rowStores, result) &&
        getPlace(getStored(result)).stage == stage)
      main.stores.push_back(result);

  llvm::append_range(sweeps, totals);
  if (!main.folds.empty() || !main.stores.empty() ||
      !main.perElement.ops.empty())
    sweeps.push_back(main);
}

/// Parks the value whose absence shortens the last sweep most.
void Stages::choosePark() {
  auto isMain = [](const Sweep &sweep) { return sweep.totals.empty(); };
  auto mains = llvm::to_vector(
      llvm::make_pointer_range(llvm::make_filter_range(sweeps, isMain)));
  if (mains.size() < 2)
    return;
  Sweep &earlier = *mains.end()[-2], &last = *mains.back();
  DenseSet<Operation *> shared(earlier.perElement.ops.begin(),
                               earlier.perElement.ops.end());

  // Only a value that the last sweep's own work reads can cut off more of it.
  SetVector<Value> candidates;
  for (Operation *op : last.perElement.ops)
    if (!shared.contains(op))
      for (Value operand : op->getOperands())
        if (shared.contains(operand.getDefiningOp()))
          candidates.insert(operand);

  // A 16-bit float is read widened, and fits a result only as it was before.
  for (Value candidate : llvm::to_vector(candidates))
    if (auto widened = candidate.getDefiningOp<arith::ExtFOp>())
      candidates.insert(widened.getIn());

  Value best;
  size_t bestSize = last.perElement.ops.size();
  bestSize -= std::min(bestSize, kWorthParking);
  for (Value candidate : candidates) {
    const unsigned *result = llvm::find_if(last.stores, [&](unsigned index) {
      return getStored(index).getType() == candidate.getType();
    });
    if (result == last.stores.end())
      continue;
    Sweep trial = last;
    trial.unparks = true;
    parked = candidate;
    fill(trial);
    if (trial.perElement.ops.size() < bestSize) {
      best = candidate;
      bestSize = trial.perElement.ops.size();
      parkedIn = *result;
    }
  }
  parked = best;
  earlier.parks = last.unparks = bool(best);
  fill(last);
}

Stages::Stages(KernelOp kernel, bool mayPark) : kernel(kernel) {
  Block &body = kernel.getBody().front();
  for (BlockArgument argument : body.getArguments())
    if (getPlace(argument).varies == Varies::Never)
      uniform.loads.push_back(argument);

  unsigned lastStage = 0;
  SmallVector<Operation *> rowChecks;
  for (Operation &op : body.without_terminator()) {
    Place place = classify(&op);
    places[&op] = place;
    lastStage = std::max(lastStage, place.stage);
    if (place.varies == Varies::Never)
      uniform.ops.push_back(&op);
    if (isa<RequireOp>(op) && place.varies == Varies::PerRow)
      rowChecks.push_back(&op);
  }

  SmallVector<Value> rowValues;
  for (unsigned result : llvm::seq(kernel.getNumResults())) {
    if (kernel.isPerElement(kernel.getInputs().size() + result) ||
        getPlace(getStored(result)).varies == Varies::PerElement)
      continue;
    rowStores.push_back(result);
    rowValues.push_back(getStored(result));
  }
  Slice none;
  collect(rowValues, rowChecks, Value(), epilogue, none);

  for (unsigned stage = 0; stage <= lastStage; ++stage)
    addSweeps(stage);
  for (Sweep &sweep : sweeps)
    fill(sweep);
  if (mayPark)
    choosePark();
}

LogicalResult Stages::verify() const {
  WalkResult result = KernelOp(kernel).getBody().walk([&](Operation *op) {
    bool inCombiner = op->getParentOp() != kernel;
    if (!isa<FoldOp, PrefixOp, IndexOp, YieldOp>(op) && !canWiden(op) &&
        !(isa<RequireOp>(op) && !inCombiner)) {
      op->emitOpError("cannot be vectorized, so it cannot run in a kernel");
      return WalkResult::interrupt();
    }
    if (!isa<FoldOp, PrefixOp>(op))
      return WalkResult::advance();
    SetVector<Value> shared;
    getUsedValuesDefinedAbove(op->getRegions(), shared);
    shared.insert_range(op->getOperands().take_back(op->getNumResults()));
    if (joinPlaces(shared.getArrayRef()).varies == Varies::Never)
      return WalkResult::advance();
    op->emitOpError("has an identity or a combiner that reads a tensor");
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

} // namespace mlir::scanfold
