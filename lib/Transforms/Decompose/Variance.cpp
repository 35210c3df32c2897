// The monoid of variances, which reads its data once and works at any offset.

#include "Totals.h"

namespace mlir::scanfold {
namespace {

/// Sums of deviations from a shift. The shift is always near the data, so the
/// deviations lose nothing and their squares hardly cancel.
struct Moments {
  /// There is one for a real number, and two for a complex one.
  struct Part {
    Scalar shift, sum;
  };

  explicit Moments(const State &state) : count(state[0]), squares(state[1]) {
    for (size_t i = 2; i < state.size(); i += 2)
      parts.push_back({state[i], state[i + 1]});
  }

  State flatten() const {
    State state = {count, squares};
    for (const Part &part : parts)
      state.append({part.shift, part.sum});
    return state;
  }

  /// Makes the sums of `part` relative to another shift.
  void recentre(Part &part, Scalar shift) {
    Scalar offset = part.shift - shift;
    Scalar sum = fma(count, offset, part.sum);
    squares = fma(offset, part.sum + sum, squares);
    part = {shift, sum};
  }

  Scalar count, squares;
  SmallVector<Part, 2> parts;
};

/// From the sum of squared deviations to the result.
struct Spread {
  Scalar operator()(Scalar squares, Scalar count) const {
    Scalar freedom = count - correction;
    // As in NumPy, no degree of freedom gives NaN only when NaNs are skipped.
    Scalar variance =
        squares / select(freedom <= 0, skipsNan ? kNan : 0, freedom);
    return takesRoot ? sqrt(variance) : variance;
  }

  double correction;
  bool takesRoot, skipsNan;
};

/// Sums of bytes and of their squares are exact, so they need no shift.
class ByteVariance : public Totals {
public:
  ByteVariance(const MonoidUse &use, Spread spread)
      : Totals(use), spread(spread) {
    add(makeWideningSum(use, Term::Value));
    add(makeWideningSum(use, Term::Square));
  }

  Element evaluate(ArrayRef<Element> totals, Scalar count) const override {
    // The totals are floats up to 2^37 elements, and only products cancel.
    Scalar sum = totals[0].real().toF64(), squares = totals[1].real().toF64();
    DoubleWord a = multiplyExactly(squares, count),
               b = multiplyExactly(sum, sum);
    return spread(atLeast((a.high - b.high) + (a.low - b.low), 0) / count,
                  count);
  }

private:
  Spread spread;
};

class Variance : public Monoid {
public:
  Variance(const MonoidUse &use, Spread spread)
      : Monoid(use), spread(spread), element(use.result) {
    // The variance of complex numbers is real; `dtype` names their precision.
    if (isa<ComplexType>(use.input) && !isa<ComplexType>(element))
      element = ComplexType::get(getPartTypes(element).front());
    // Only float16 has a range whose squares all fit in f32.
    accumulator =
        element.isF16() && !use.isSerial ? use.builder.getF32Type() : getF64();
  }

  State identity() const override {
    return State(2 + 2 * getPartTypes(element).size(),
                 constant(accumulator, 0));
  }

  State lift(const Element &x, Scalar) const override {
    Moments moments(identity());
    moments.count = constant(accumulator, 1);
    for (auto [part, value] :
         llvm::zip(moments.parts, x.convert(element).parts))
      part.shift = value.to(accumulator);
    return moments.flatten();
  }

  /// A run's shift is its first element.
  bool hasStep() const override { return true; }
  State step(const State &earlier, const State &later) const override {
    Moments run(earlier), next(later);
    Scalar isFirst = run.count == 0;
    for (auto [part, x] : llvm::zip(run.parts, next.parts)) {
      part.shift = select(isFirst, x.shift, part.shift);
      // The count is 0 for a masked element. Otherwise the product folds away.
      Scalar deviation = (x.shift - part.shift) * next.count;
      part.sum = part.sum + deviation;
      run.squares = fma(deviation, deviation, run.squares);
    }
    run.count = run.count + next.count;
    return run.flatten();
  }

  /// Chan's merge. The new shift is the mean, whose rounding error stays in the
  /// sum of deviations.
  State combine(const State &earlier, const State &later) const override {
    Moments a(earlier), b(later);
    Scalar count = a.count + b.count;
    Scalar aIsEmpty = a.count == 0, bIsEmpty = b.count == 0;
    Scalar weight = 1 / count;
    for (auto [x, y] : llvm::zip(a.parts, b.parts)) {
      x.shift = select(aIsEmpty, y.shift, x.shift);
      y.shift = select(bIsEmpty, x.shift, y.shift);
      Scalar sum = fma(b.count, y.shift - x.shift, x.sum + y.sum);
      Scalar mean =
          select(aIsEmpty | bIsEmpty, x.shift, fma(sum, weight, x.shift));
      a.recentre(x, mean);
      b.recentre(y, mean);
      x.sum = x.sum + y.sum;
    }
    a.count = count;
    a.squares = a.squares + b.squares;
    return a.flatten();
  }

  Element finish(const State &state, Scalar) const override {
    Moments moments(state);
    Scalar squares = moments.squares;
    // Zero, or NaN if the data is empty or not finite.
    Scalar poison = squares.like(0);
    for (auto [shift, sum] : moments.parts) {
      Scalar offset = sum / moments.count;
      squares = fma(-offset, sum, squares);
      poison = fma(shift + offset, 0, poison);
    }
    // Squares that overflowed may have cancelled to NaN.
    squares = select(isFinite(squares), atLeast(squares, 0), kInfinity);
    return spread(squares + poison, moments.count);
  }

private:
  Spread spread;
  Type element, accumulator;
};

std::unique_ptr<Monoid> makeVariance(const MonoidUse &use, double correction,
                                     bool takesRoot) {
  Spread spread = {correction, takesRoot, use.skipsNan};
  if (isa<IntegerType>(use.input) && use.input.getIntOrFloatBitWidth() <= 8)
    return std::make_unique<ByteVariance>(use, spread);
  return std::make_unique<Variance>(use, spread);
}

} // namespace

template <>
std::unique_ptr<Monoid> makeMonoid(VarOp op, const MonoidUse &use) {
  return makeVariance(use, op.getCorrection().convertToDouble(),
                      /*takesRoot=*/false);
}

template <>
std::unique_ptr<Monoid> makeMonoid(StdOp op, const MonoidUse &use) {
  return makeVariance(use, op.getCorrection().convertToDouble(),
                      /*takesRoot=*/true);
}

} // namespace mlir::scanfold
