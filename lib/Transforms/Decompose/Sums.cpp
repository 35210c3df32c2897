// The monoids that add: sums, counts, means and sums of exponentials.

#include "Monoid.h"

namespace mlir::scanfold {
namespace {

class Fold : public Monoid {
public:
  Fold(const MonoidUse &use, Function function, int64_t neutral)
      : Monoid(use), function(function), neutral(neutral) {}

  State identity() const override {
    return {constant(getPartTypes(use.result).front(), neutral)};
  }
  State lift(const Element &x, Scalar) const override {
    return x.convert(use.result).parts;
  }
  State combine(const State &a, const State &b) const override {
    return applyFunction(function, {{use.result, a}, {use.result, b}}).parts;
  }
  Element finish(const State &state, Scalar) const override {
    return {use.result, state};
  }

private:
  Function function;
  int64_t neutral;
};

class FloatSum : public Monoid {
public:
  using Monoid::Monoid;

  State identity() const override { return fill(0.0); }
  State strictIdentity() const override { return fill(-0.0); }
  State lift(const Element &x, Scalar) const override {
    State state = x.convert(use.result).parts;
    for (Scalar &part : state)
      part = part.to(getAccumulator());
    return state;
  }
  State combine(const State &a, const State &b) const override {
    return applyFunction(Function::Add, {a, b}).parts;
  }
  Element finish(const State &state, Scalar) const override { return state; }
  bool needsNestedCarries() const override {
    return getRealType(use.result).isF64();
  }

private:
  /// f32 has 8 bits to spare for 16-bit sums, which is enough for a tree.
  Type getAccumulator() const {
    return isHalf(use.result) && !use.isSerial ? use.builder.getF32Type()
                                               : getF64();
  }
  State fill(double zero) const {
    return State(getPartTypes(use.result).size(),
                 constant(getAccumulator(), zero));
  }
};

/// Adds small integers, or counts non-zero elements, into 64 bits. The state is
/// (total, run): a step adds to the narrow `run` alone, which fits more lanes
/// in a vector and cannot overflow in 127 steps.
class WideningSum : public Monoid {
public:
  WideningSum(const MonoidUse &use, unsigned runWidth, bool counts)
      : Monoid(use), run(use.builder.getIntegerType(runWidth)), counts(counts) {
  }

  State identity() const override {
    return {constant(getI64(), 0), constant(run, 0)};
  }
  State lift(const Element &x, Scalar) const override {
    Element term = counts ? x.isNonzero() : x;
    return {constant(getI64(), 0), term.convert(run).real()};
  }
  State liftInitial(const Element &initial) const override {
    return {initial.real(), constant(run, 0)};
  }
  bool hasStep() const override { return true; }
  State step(const State &a, const State &b) const override {
    return {a[0], a[1] + b[1]};
  }
  State combine(const State &a, const State &b) const override {
    return {getTotal(a) + getTotal(b), constant(run, 0)};
  }
  Element finish(const State &state, Scalar) const override {
    return {use.result, {getTotal(state)}};
  }

private:
  static Scalar getTotal(const State &state) {
    return state[0] + state[1].toInt(64);
  }

  Type run;
  bool counts;
};

bool isSmallInteger(Type type) {
  return isa<IntegerType>(type) && type.getIntOrFloatBitWidth() <= 16;
}

/// A sum's state, and then a count if some elements may be left out.
class Mean : public Monoid {
public:
  explicit Mean(const MonoidUse &use) : Monoid(use) {
    MonoidUse sumUse = use;
    // Small integers convert exactly, so they may as well be added first.
    if (isSmallInteger(use.input) && (use.result.isF32() || use.result.isF64()))
      sumUse.result = getI64();
    sum = makeSum(sumUse);
  }

  State identity() const override { return withCount(sum->identity(), 0); }
  State lift(const Element &x, Scalar index) const override {
    return withCount(sum->lift(x, index), 1);
  }
  bool hasStep() const override { return sum->hasStep(); }
  State step(const State &a, const State &b) const override {
    return addCounts(sum->step(getSum(a), getSum(b)), a, b);
  }
  State combine(const State &a, const State &b) const override {
    return addCounts(sum->combine(getSum(a), getSum(b)), a, b);
  }
  Element finish(const State &state, Scalar count) const override {
    Element total = sum->finish(getSum(state), count);
    Scalars mean =
        total.convert(total.isComplex() ? ComplexType::get(getF64()) : getF64())
            .parts;
    for (Scalar &part : mean)
      part = part / (counts() ? state.back().toF64() : count);
    return mean;
  }

private:
  bool counts() const { return use.hasWhere || use.skipsNan; }
  State getSum(const State &state) const {
    return State(ArrayRef(state).drop_back(counts()));
  }
  State withCount(State state, int count) const {
    if (counts())
      state.push_back(constant(getI64(), count));
    return state;
  }
  State addCounts(State state, const State &a, const State &b) const {
    if (counts())
      state.push_back(a.back() + b.back());
    return state;
  }

  std::unique_ptr<Monoid> sum;
};

/// The state (peak, rest) stands for peak + log(1 + rest). It is f64 for every
/// type, since a rising sequence rescales `rest` at each carry.
class LogSum : public Monoid {
public:
  using Monoid::Monoid;

  State identity() const override {
    return {constant(getF64(), -kInfinity), constant(getF64(), -1)};
  }
  State lift(const Element &x, Scalar) const override {
    return {x.convert(use.result).real().toF64(), constant(getF64(), 0)};
  }
  State combine(const State &a, const State &b) const override {
    Scalar rises = b[0] > a[0];
    // Equal infinities are no distance apart.
    Scalar drop = select(a[0] == b[0], 0, -abs(a[0] - b[0]));
    Scalar lower = select(rises, a[1], b[1]), upper = select(rises, b[1], a[1]);
    return {select(rises, b[0], a[0]),
            fma(lower + 1, emit<math::ExpOp>(drop), upper)};
  }
  Element finish(const State &state, Scalar) const override {
    return state[0] + emit<math::Log1pOp>(state[1]);
  }
};

} // namespace

std::unique_ptr<Monoid> makeFold(const MonoidUse &use, Function function,
                                 int64_t identity) {
  return std::make_unique<Fold>(use, function, identity);
}

std::unique_ptr<Monoid> makeSum(const MonoidUse &use) {
  if (!isa<IntegerType>(use.result))
    return std::make_unique<FloatSum>(use);
  if (use.isScan || !isSmallInteger(use.input) || !use.result.isInteger(64))
    return makeFold(use, Function::Add, 0);
  unsigned runWidth = std::max(8U, 2 * use.input.getIntOrFloatBitWidth());
  return std::make_unique<WideningSum>(use, runWidth, /*counts=*/false);
}

std::unique_ptr<Monoid> makeCountNonzero(const MonoidUse &use) {
  // A run as wide as the comparison needs no packing of its lanes.
  unsigned width = getPartTypes(use.input).front().getIntOrFloatBitWidth();
  return std::make_unique<WideningSum>(use, std::max(8U, width),
                                       /*counts=*/true);
}

std::unique_ptr<Monoid> makeMean(const MonoidUse &use) {
  return std::make_unique<Mean>(use);
}

std::unique_ptr<Monoid> makeLogSum(const MonoidUse &use) {
  return std::make_unique<LogSum>(use);
}

} // namespace mlir::scanfold
