// Decomposes a named reduction or scan into three ops: one lifts elements to
// the states of a monoid, one combines those, and one finishes them.

#include "Decompose.h"
#include "Monoid.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::scanfold {
namespace {

std::unique_ptr<Monoid> makeMonoid(Operation *op, const MonoidUse &use) {
  using enum Extreme;
  return TypeSwitch<Operation *, std::unique_ptr<Monoid>>(op)
      .Case<SumOp, CumSumOp>([&](auto) { return makeSum(use); })
      .Case<ProdOp, CumProdOp>([&](auto) { return makeProduct(use); })
      .Case<MinOp, CumMinOp>([&](auto) { return makeExtremum(use, Least); })
      .Case<MaxOp, CumMaxOp>([&](auto) { return makeExtremum(use, Greatest); })
      .Case([&](MeanOp) { return makeMean(use); })
      .Case<VarOp, StdOp>([&](auto spread) {
        return makeVariance(use, spread.getCorrection().convertToDouble(),
                            /*takesRoot=*/isa<StdOp>(op));
      })
      .Case([&](ArgMinOp) { return makeArgExtremum(use, Least); })
      .Case([&](ArgMaxOp) { return makeArgExtremum(use, Greatest); })
      .Case([&](AnyOp) { return makeFold(use, Function::Or, 0); })
      .Case([&](AllOp) { return makeFold(use, Function::And, 1); })
      .Case([&](CountNonzeroOp) { return makeCountNonzero(use); })
      .Case([&](LogCumSumExpOp) { return makeLogSum(use); })
      .DefaultUnreachable("a named op has no monoid");
}

SmallVector<Value> toValues(const State &state) {
  return {state.begin(), state.end()};
}

/// An accumulation's operands, and the steps that every kind of it takes.
struct Accumulator {
  Accumulator(TensorBuilder &b, Accumulation op, ArrayRef<int64_t> swept)
      : b(b), name(op->getName().stripDialect()), input(op.getInput()),
        initial(op.getInitial()), where(op.getWhere()), axes(swept),
        use{b, getElementTypeOrSelf(input),
            getElementTypeOrSelf(op->getResult(0))} {
    llvm::sort(axes);
    use.hasWhere = bool(where);
    use.skipsNan = op.getSkipNan() && !isa<IntegerType>(use.input);
  }

  Read readWhere(const Shape &shape) const {
    return b.broadcast(where, shape,
                       "where does not broadcast to the input of " + name);
  }

  SmallVector<Value> lift(const Monoid &monoid) const {
    Shape shape = b.getShape(input);
    SmallVector<Read> reads = {b.readAll(input)};
    if (where)
      reads.push_back(readWhere(shape));
    return b.map(shape, reads, [&](ArrayRef<Element> x) {
      State state = monoid.lift(x.front(), b.getIndex(shape, axes));
      Scalar keep =
          where ? x.back().real() : Scalar::constant(b, b.getI1Type(), 1);
      if (use.skipsNan && !monoid.ignoresNan())
        keep = keep & ~x.front().hasNan();
      SmallVector<Element> masked;
      for (auto [part, neutral] : llvm::zip(state, monoid.identity()))
        masked.push_back(select(keep, part, neutral));
      return masked;
    });
  }

  /// Fills in the regions of a reduce or scan, and returns its results.
  SmallVector<Value> combine(Operation *op, const Monoid &monoid,
                             const Shape &shape) const {
    OpBuilder::InsertionGuard guard(b);
    for (auto [isStep, region] : llvm::enumerate(op->getRegions())) {
      if (isStep && !monoid.hasStep())
        continue;
      Block *block = b.createBlock(&region);
      State states[2];
      for (State &state : states)
        for (Value result : op->getResults())
          state.emplace_back(
              b, block->addArgument(getElementTypeOrSelf(result), b.getLoc()));
      YieldOp::create(b,
                      toValues(isStep ? monoid.step(states[0], states[1])
                                      : monoid.combine(states[0], states[1])));
    }
    for (Value result : op->getResults())
      b.setShape(result, shape);
    return op->getResults();
  }

  /// `initial`, for loops of which `kept` run along the axes that are not
  /// swept.
  Read readInitial(const Shape &shape, ArrayRef<int64_t> kept) const {
    std::string message =
        ("initial does not broadcast to the result of " + name).str();
    Shape own = b.getShape(initial);
    if (own.size() <= kept.size())
      return b.broadcast(initial, shape, kept, message);

    // It has the input's rank, and size 1 along the swept axes.
    Shape padded = shape;
    padded.push_back(b.getFixedSize(1));
    SmallVector<int64_t> loops(kept);
    for (int64_t axis : axes)
      loops.insert(loops.begin() + axis, int64_t(shape.size()));
    Read read = b.broadcast(initial, padded, loops, message);
    for (int64_t axis : axes)
      read.loops[axis] = Read::kFirstOnly;
    return read;
  }

  Value finish(const Monoid &monoid, const Shape &shape, ArrayRef<int64_t> kept,
               SmallVector<Read> reads, Scalar count) const {
    if (initial)
      reads.push_back(readInitial(shape, kept));
    return b.mapOne(shape, reads, [&](ArrayRef<Element> x) {
      State state;
      for (const Element &part : x.drop_back(bool(initial)))
        state.push_back(part.real());
      if (initial)
        state = monoid.combine(monoid.liftInitial(x.back()), state);
      return monoid.finish(state, count).convert(use.result);
    });
  }

  /// The shape of a reduction's result, and its axes that are not swept.
  std::pair<Shape, SmallVector<int64_t>> getReduced(bool keepdims) const {
    Shape shape = b.getShape(input);
    SmallVector<int64_t> kept = getOtherAxes(shape.size(), axes);
    if (!keepdims)
      return {takeAxes(shape, kept), getOtherAxes(kept.size(), {})};
    for (int64_t axis : axes)
      shape[axis] = b.getFixedSize(1);
    return {shape, kept};
  }

  Value reduce(const Monoid &monoid, bool keepdims) const {
    SmallVector<Value> states = lift(monoid);
    if (!axes.empty()) {
      Shape rows = getReduced(/*keepdims=*/false).first;
      auto types = llvm::map_to_vector(states, [&](Value state) -> Type {
        return getTensorType(rows, getElementTypeOrSelf(state));
      });
      State identity = initial ? monoid.strictIdentity() : monoid.identity();
      states = combine(ReduceOp::create(b, types, states, toValues(identity),
                                        axes, /*commutative=*/true),
                       monoid, rows);
    }
    auto [shape, kept] = getReduced(keepdims);
    SmallVector<Read> reads;
    for (Value state : states)
      reads.push_back({state, kept});
    Scalar count = b.countElements(takeAxes(b.getShape(input), axes)).toF64();
    return finish(monoid, shape, kept, reads, count);
  }

  Value scan(const Monoid &monoid, bool exclusive, bool reverse) const {
    Shape shape = b.getShape(input);
    SmallVector<Value> states = lift(monoid);
    State identity =
        exclusive && !initial ? monoid.identity() : monoid.strictIdentity();
    states = combine(ScanOp::create(b, ValueRange(states).getTypes(), states,
                                    toValues(identity), axes, exclusive,
                                    reverse, monoid.needsNestedCarries()),
                     monoid, shape);
    auto reads = llvm::map_to_vector(
        states, [&](Value state) { return b.readAll(state); });
    return finish(monoid, shape, getOtherAxes(shape.size(), axes), reads, {});
  }

  /// What a scan has before its first element, with its axis of size 1.
  Value getStart(const Monoid &monoid) const {
    auto [shape, kept] = getReduced(/*keepdims=*/true);
    if (initial)
      return b.mapOne(shape, readInitial(shape, kept),
                      [](ArrayRef<Element> x) { return x.front(); });
    return b.mapOne(shape, {}, [&](ArrayRef<Element>) {
      return monoid.finish(monoid.identity(), {}).convert(use.result);
    });
  }

  /// Makes this an accumulation along the one axis of a flat input.
  void flatten() {
    auto copy = [](ArrayRef<Element> x) { return x.front(); };
    Shape shape = b.getShape(input);
    if (where)
      where = b.flatten(b.mapOne(shape, readWhere(shape), copy));
    if (initial && isa<TensorType>(initial.getType()))
      initial = b.mapOne({}, readInitial({}, {}), copy);
    input = b.flatten(input);
    axes = {0};
  }

  TensorBuilder &b;
  StringRef name;
  Value input, initial, where;
  SmallVector<int64_t> axes;
  MonoidUse use;
};

/// Two sweeps, `peak = max(x)` and `sum(exp(x - peak))`, take one exponential
/// for each element. The first is the same ops as a `scanfold.max` gives.
Value decomposeLogSumExp(const Accumulator &whole, bool keepdims) {
  TensorBuilder &b = whole.b;
  Type result = whole.use.result;
  Accumulator sweep = whole;
  sweep.initial = {};
  Value peak = sweep.reduce(*makeExtremum(sweep.use, Extreme::Greatest), false);
  // Subtracting an infinite peak would turn it into NaN.
  auto getShift = [](const Element &x) {
    return select(isFinite(x.real()), x.real(), 0);
  };

  Shape shape = b.getShape(whole.input);
  SmallVector<int64_t> rows(getOtherAxes(shape.size(), whole.axes));
  sweep.input = b.mapOne(shape, {b.readAll(whole.input), Read{peak, rows}},
                         [&](ArrayRef<Element> x) {
                           return emit<math::ExpOp>(
                               x[0].convert(result).real() - getShift(x[1]));
                         });
  sweep.use.input = getElementTypeOrSelf(sweep.input);
  sweep.use.result = b.getF64Type();
  Value sum = sweep.reduce(*makeSum(sweep.use), false);

  auto [reduced, kept] = whole.getReduced(keepdims);
  rows.assign(kept);
  SmallVector<Read> reads = {{peak, rows}, {sum, rows}};
  if (whole.initial)
    reads.push_back(whole.readInitial(reduced, kept));
  return b.mapOne(reduced, reads, [&](ArrayRef<Element> x) {
    Element total = getShift(x[0]).toF64() + emit<math::LogOp>(x[1].real());
    if (whole.initial)
      total =
          applyFunction(Function::Logaddexp, {x[2].convert(total.type), total});
    return total.convert(result);
  });
}

} // namespace

Value decomposeReduction(TensorBuilder &b, NamedReduction op, bool isSerial) {
  Accumulator accumulator(b, op, op.getAxes());
  accumulator.use.isSerial = isSerial;
  if (isa<LogSumExpOp>(op))
    return decomposeLogSumExp(accumulator, op.getKeepdims());

  if (isa<MinOp, MaxOp, ArgMinOp, ArgMaxOp>(op) && !op.getInitial()) {
    StringRef advice = isa<MinOp, MaxOp>(op) ? " needs an initial value"
                                             : " has no element to choose";
    for (Size size : takeAxes(b.getShape(op.getInput()), op.getAxes()))
      b.require(size.value != 0,
                accumulator.name + " of an empty axis" + advice);
  }
  return accumulator.reduce(*makeMonoid(op, accumulator.use), op.getKeepdims());
}

Value decomposeScan(TensorBuilder &b, NamedScan op) {
  Accumulator accumulator(b, op, getScannedAxes(op));
  accumulator.use.isScan = accumulator.use.isSerial = true;
  if (accumulator.axes.empty() || (!op.getAxis() && op.getIncludeInitial()))
    accumulator.flatten();
  std::unique_ptr<Monoid> monoid = makeMonoid(op, accumulator.use);
  Value prefixes =
      accumulator.scan(*monoid, op.getExclusive(), op.getReverse());
  if (!op.getIncludeInitial())
    return op.getAxis() ? prefixes : b.flatten(prefixes);

  SmallVector<Value> pieces = {accumulator.getStart(*monoid), prefixes};
  if (op.getReverse())
    std::swap(pieces[0], pieces[1]);
  auto concat = ConcatOp::create(b, op->getResult(0).getType(), pieces,
                                 accumulator.axes.front());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(concat);
  checkConcat(b, concat);
  return concat;
}

} // namespace mlir::scanfold
