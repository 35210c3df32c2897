// What folds and prefixes keep while a row is swept.

#include "Accumulator.h"

#include "Network.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::scanfold {

/// Enough for 2^48 runs. Only the levels that a row needs are ever touched.
constexpr int64_t kStackDepth = 48;
/// The runs that a nested scan's second carry takes before the third takes it.
constexpr int64_t kCarryRadix = 128;

TileCells::TileCells(Scope &scope, const StateShape &shape, int64_t depth)
    : scope(&scope), shape(shape) {
  int64_t tiles = scope.tiling.schedule.getPanel();
  if (tiles * depth == 1)
    variable.emplace(scope.builder, shape);
  else
    memory = scope.workspace.reserve(tiles * depth * shape.getBytes());
}

Cell TileCells::at(Int level) const {
  if (variable)
    return *variable;
  Int index = level * scope->frame.panelTiles + scope->traversal.tileInPanel;
  return {scope->builder, shape,
          scope->builder.offset(memory, index * shape.getBytes())};
}

//===----------------------------------------------------------------------===//
// Accumulator
//===----------------------------------------------------------------------===//

static StateShape getRowShape(StateShape shape, const Tiling &tiling) {
  if (!tiling.isAcrossRows())
    shape.lanes = 0;
  return shape;
}

Accumulator::Accumulator(Scope &scope, Operation *op, bool keepsLanes)
    : scope(scope), builder(scope.builder), tiling(scope.tiling), op(op),
      identity(scope.widener.lookup(
          op->getOperands().take_back(op->getNumResults()))),
      shape{llvm::to_vector(op->getResultTypes()),
            keepsLanes || tiling.isAcrossRows() ? tiling.lanes : 0,
            tiling.getRowCopies()},
      mayStep(!op->getRegion(1).empty()),
      partialShape(scope.machine.hasTeams() ? getRowShape(shape, tiling)
                                            : shape),
      partialOffset(scope.partialBytes) {
  scope.partialBytes += partialShape.getBytes();
  if (tiling.isStaged() && getListLanes() > 1)
    serial.emplace(builder, scope.workspace, shape, getListLanes());
}

State Accumulator::combine(const State &earlier, const State &later) const {
  return scope.widener.call(op->getRegion(0), earlier, later);
}

State Accumulator::step(const State &earlier, const State &later) const {
  return scope.widener.call(op->getRegion(mayStep), earlier, later);
}

State Accumulator::getElements(Value live) const {
  State elements =
      scope.widener.lookup(op->getOperands().take_front(op->getNumResults()));
  return live ? selectState(builder, live, elements, identity) : elements;
}

int64_t Accumulator::getListLanes() const {
  return isExact(op) ? 1 : tiling.schedule.getRowLanes();
}

State Accumulator::reduceTeam(const State &state) const {
  if (scope.frame.teamSize.is(1))
    return state;
  Cell total(builder, getRowShape(shape, tiling));
  total.set(state);
  scope.machine.forEachTeamLevel(builder, [&](Value isLater, auto exchange) {
    State ours = total.get(), theirs = exchange(ours);
    State earlier = selectState(builder, isLater, theirs, ours);
    total.set(combine(earlier, selectState(builder, isLater, ours, theirs)));
  });
  return total.get();
}

Cell Accumulator::getPartial(Int chunk) const {
  Int index = scope.traversal.tile * scope.frame.chunks + chunk;
  return {builder, partialShape,
          builder.offset(scope.frame.partials,
                         index * scope.partialBytes + partialOffset)};
}

//===----------------------------------------------------------------------===//
// Fold
//===----------------------------------------------------------------------===//

Fold::Fold(Scope &scope, FoldOp op)
    : Accumulator(scope, op, /*keepsLanes=*/op.getCommutative()),
      commutative(op.getCommutative()), hot(builder, shape), burst(hot),
      run(scope, shape),
      stack(scope, shape,
            scope.machine.hasTeams() || !tiling.sweep || tiling.isStaged()
                ? 1
                : kStackDepth),
      result(scope, getRowShape(shape, tiling)) {
  mayStep &= commutative && tiling.sweepsInOrder();
  if (mayStep && tiling.sweep && !tiling.isUnrolledSwept() && !serial)
    winner = Winner::find(op);
  if (winner) {
    StateShape narrow = shape;
    narrow.components[winner->component] = winner->numberType;
    burst = Cell(builder, narrow);
  }
}

void Fold::start() { run.at().set(identity); }

void Fold::enterBurst() {
  State state = run.at().get();
  if (winner)
    state[winner->component] = winner->getNumber(builder, -1);
  burst.set(state);
}

void Fold::leaveBurst(const Point &startOfRun) {
  Int length = scope.traversal.work.sweepLength;
  builder.ifThen(serial && commutative && length > 0,
                 [&] { burst.set(serial->reduce(length, combiner())); });
  State state = burst.get();
  if (winner) {
    Int stride = scope.operands.getIndexStride(winner->index, *tiling.sweep) *
                 scope.frame.teamSize * tiling.getStepLength();
    Pack first = scope.operands.getIndex(winner->index, startOfRun);
    Pack &pack = state[winner->component];
    pack = winner->getIndices(builder, pack, first, stride,
                              run.at().get()[winner->component]);
  }
  run.at().set(state);
}

void Fold::addSerially(Int index, const State &element) {
  if (commutative)
    return serial->add(index, identity, element, stepper());
  State total = serial->scan(index, element, combiner());
  builder.ifThen(serial->isLastLane(index) ||
                     equal(index + 1, scope.traversal.work.sweepLength),
                 [&] { burst.set(combine(burst.get(), total)); });
}

void Fold::addStep(Int stepInRun, Value live) {
  if (serial)
    return addSerially(stepInRun, getElements(live));
  State before = burst.get();
  int64_t copies = tiling.isUnrolledSwept() ? tiling.schedule.getUnrolled() : 1;
  State elements = getElements(commutative ? Value() : live);
  if (winner)
    elements[winner->component] = winner->getNumber(builder, stepInRun);
  SmallVector<State> list = {elements};
  if (copies > 1)
    list = splitCopies(elements, copies);

  if (commutative) {
    SmallVector<State> lanes(std::min(copies, getListLanes()), identity);
    lanes.front() = before;
    for (auto [index, element] : llvm::enumerate(list)) {
      State &lane = lanes[index % lanes.size()];
      lane = step(lane, element);
    }
    State after = reduceList(lanes, combiner());
    return burst.set(live ? selectState(builder, live, after, before) : after);
  }

  for (size_t first = 0; first < list.size(); first += getListLanes()) {
    auto group =
        MutableArrayRef(list).drop_front(first).take_front(getListLanes());
    scanList(group, combiner());
    State total = group.back();
    if (!tiling.isAcrossRows())
      total = reduceLanes(builder, total, tiling.lanes, true, combiner());
    before = combine(before, reduceTeam(total));
  }
  burst.set(before);
}

void Fold::takePartial(Int chunk) {
  hot.set(identity);
  builder.ifThen(!scope.machine.hasTeams() || chunk < scope.frame.chunks, [&] {
    State partial = getPartial(chunk).get();
    if (partialShape.lanes != shape.lanes)
      partial = shiftLanes(builder, identity, shape.lanes, partial);
    hot.set(partial);
  });
  run.at().set(commutative ? hot.get() : reduceTeam(hot.get()));
}

bool Fold::canSettle() const {
  Block &body = op->getRegion(0).front();
  Operation *logic = body.getTerminator()->getOperand(0).getDefiningOp();
  return op->getNumResults() == 1 && op->getResult(0).getType().isInteger(1) &&
         isa_and_present<arith::OrIOp, arith::AndIOp>(logic) &&
         llvm::is_contained(logic->getOperands(), body.getArgument(0)) &&
         llvm::is_contained(logic->getOperands(), body.getArgument(1)) &&
         !tiling.isAcrossRows() && shape.copies == 1;
}

Int Fold::isSettled() {
  Value lanes = builder.broadcast(run.at().get()[0][0], tiling.lanes);
  Value changed = arith::XOrIOp::create(
      builder, lanes, builder.broadcast(identity[0][0], tiling.lanes));
  return builder.wrap(
      vector::ReductionOp::create(builder, vector::CombiningKind::OR, changed));
}

static Int countOnes(CodeBuilder &builder, Int number) {
  return builder.wrap(
      builder.createOrFold<math::CtPopOp>(builder.getValue(number)));
}

void Fold::endRun(Int earlierRuns, Int isLast) {
  builder.ifThen(earlierRuns || !isLast, [&] {
    // A team's threads have few runs each, and add them up one by one.
    bool serial = scope.machine.hasTeams();
    Int height = serial ? min(earlierRuns, 1) : countOnes(builder, earlierRuns);
    Int rest =
        serial ? 0 : select(isLast, 0, countOnes(builder, earlierRuns + 1) - 1);
    hot.set(run.at().get());
    builder.repeat(0, height - rest, [&](Int merged) {
      State earlier = stack.at(height - 1 - merged).get();
      hot.set(combine(earlier, hot.get()));
    });
    stack.at(rest).set(hot.get());
    run.at().set(selectState(builder, builder.getCondition(isLast), hot.get(),
                             identity));
  });
}

void Fold::finish(Int isPartial) {
  State state = run.at().get();
  auto dropLanes = [&] {
    state = reduceLanes(builder, state, tiling.lanes, false, combiner());
  };
  if (partialShape.lanes != shape.lanes)
    dropLanes();
  if (commutative)
    state = reduceTeam(state);
  builder.ifThen(
      isPartial,
      [&] {
        builder.ifThen(!scope.frame.teamRank,
                       [&] { getPartial(scope.frame.chunk).set(state); });
      },
      [&] {
        if (partialShape.lanes && !tiling.isAcrossRows())
          dropLanes();
        result.at().set(state);
      });
}

void Fold::bindResults() {
  scope.widener.bind(op->getResults(), result.at().get());
}

//===----------------------------------------------------------------------===//
// Prefix
//===----------------------------------------------------------------------===//

/// Whether each component is one operation on its two namesakes. Such a
/// combiner costs less than a blend, and cannot make a NaN out of the identity.
static bool isComponentwise(Region &combiner) {
  Block &body = combiner.front();
  ValueRange results = body.getTerminator()->getOperands();
  return llvm::all_of(llvm::seq(results.size()), [&](size_t index) {
    Operation *op = results[index].getDefiningOp();
    Value namesakes[] = {body.getArgument(index),
                         body.getArgument(results.size() + index)};
    return op && llvm::equal(op->getOperands(), namesakes);
  });
}

Prefix::Prefix(Scope &scope, PrefixOp op)
    : Accumulator(scope, op, /*keepsLanes=*/false),
      exclusive(op.getExclusive()), previous(builder, shape) {
  // One carry for the chunk and one for the chunks before it. Nesting divides
  // the first into the run, kCarryRadix runs, and the rest.
  int levels = op.getNested() ? 4 : 2;
  if (isExact(op) || !tiling.sweep || tiling.isStaged())
    levels = 1;
  for (int level = 0; level < levels; ++level) {
    carries.emplace_back(scope, shape);
    hot.emplace_back(builder, shape);
  }
}

void Prefix::start(bool afterEarlierChunks) {
  hot.back().set(identity);
  if (afterEarlierChunks && tiling.sweep)
    builder.repeat(0, scope.frame.chunk, [&](Int chunk) {
      State earlier = hot.back().get();
      hot.back().set(combine(earlier, getPartial(chunk).get()));
    });
  for (const TileCells &carry : llvm::drop_end(carries))
    carry.at().set(identity);
  carries.back().at().set(hot.back().get());
}

void Prefix::enterBurst() {
  for (auto [cell, carry] : llvm::zip_equal(hot, carries))
    cell.set(carry.at().get());
}

State Prefix::addOuterCarries(State state) const {
  for (const Cell &carry : llvm::drop_begin(hot))
    state = step(carry.get(), state);
  return state;
}

/// Scans a whole row that is unrolled.
State Prefix::scanCopies(const State &elements) {
  SmallVector<State> list =
      splitCopies(elements, tiling.schedule.getUnrolled());
  std::optional<State> carry;
  for (size_t first = 0; first < list.size(); first += getListLanes()) {
    auto group =
        MutableArrayRef(list).drop_front(first).take_front(getListLanes());
    scanList(group, stepper());
    State total = group.back();
    if (carry)
      for (State &state : group)
        state = step(*carry, state);
    carry = carry ? combine(*carry, total) : total;
  }
  if (exclusive) {
    list.pop_back();
    list.insert(list.begin(), identity);
  }
  return joinCopies(list);
}

State Prefix::scanSerially(Int index, const State &element) {
  State carry = hot.front().get();
  State local = serial->scan(index, element, stepper());
  builder.ifThen(serial->isLastLane(index),
                 [&] { hot.front().set(combine(carry, local)); });
  if (!exclusive)
    return step(carry, local);
  builder.ifThen(serial->isFirstLane(index), [&] { previous.set(identity); });
  State prefix = step(carry, previous.get());
  previous.set(local);
  return prefix;
}

void Prefix::addStep(Int position, Value live, bool totalOnly) {
  State elements = getElements(live);
  if (serial)
    return scope.widener.bind(op->getResults(),
                              scanSerially(position, elements));
  if (tiling.isUnrolledSwept())
    return scope.widener.bind(op->getResults(), scanCopies(elements));

  State carry = hot.front().get();
  bool alongLanes = !tiling.isAcrossRows();
  if (totalOnly) {
    if (alongLanes)
      elements = reduceLanes(builder, elements, tiling.lanes, true, stepper());
    return hot.front().set(combine(carry, reduceTeam(elements)));
  }

  State local = exclusive ? identity : elements, total = elements;
  if (alongLanes) {
    local =
        isComponentwise(op->getRegion(mayStep))
            ? scanLanes(builder, elements, tiling.lanes, stepper(), identity)
            : scanLanes(builder, elements, tiling.lanes, stepper());
    total = mapState(local, [&](Value value) {
      return builder.createOrFold<vector::ExtractOp>(
          builder.broadcast(value, tiling.lanes), tiling.lanes - 1);
    });
    if (exclusive)
      local = shiftLanes(builder, local, tiling.lanes, identity);
  }

  // Sklansky's network goes on across the team.
  Cell prefixes(builder, {shape.components, tiling.lanes, shape.copies});
  Cell totals(builder, shape);
  prefixes.set(local);
  totals.set(total);
  scope.machine.forEachTeamLevel(builder, [&](Value isLater, auto exchange) {
    State ours = totals.get(), theirs = exchange(ours), mine = prefixes.get();
    prefixes.set(selectState(builder, isLater, step(theirs, mine), mine));
    State earlier = selectState(builder, isLater, theirs, ours);
    totals.set(combine(earlier, selectState(builder, isLater, ours, theirs)));
  });

  scope.widener.bind(op->getResults(),
                     addOuterCarries(step(carry, prefixes.get())));
  hot.front().set(combine(carry, totals.get()));
}

void Prefix::flush(size_t level) {
  Cell inner = carries[level].at(), outer = carries[level + 1].at();
  State earlier = outer.get();
  outer.set(combine(earlier, inner.get()));
  inner.set(identity);
}

void Prefix::endRun(Int run) {
  Int chunkRuns = scope.frame.chunkRuns;
  const Int periods[] = {1, min(chunkRuns, kCarryRadix), chunkRuns};
  for (auto [level, period] :
       llvm::enumerate(ArrayRef(periods).take_back(carries.size() - 1)))
    builder.ifThen(!((run + 1) & (period - 1)), [&] { flush(level); });
}

void Prefix::storeTotal() {
  for (size_t level = 0; level + 1 < carries.size(); ++level)
    flush(level);
  builder.ifThen(!scope.frame.teamRank, [&] {
    getPartial(scope.frame.chunk).set(carries.back().at().get());
  });
}

} // namespace mlir::scanfold
