// The monoid of products, which neither overflows nor underflows on the way.

#include "Monoid.h"

namespace mlir::scanfold {
namespace {

/// The state is a Scaled. A normalized factor is below 2^1.5 in magnitude, so
/// two runs of 256 steps still multiply without overflow.
class FloatProduct : public Monoid {
public:
  using Monoid::Monoid;

  State identity() const override {
    Scalars one = {constant(getF64(), 1)};
    if (isa<ComplexType>(use.result))
      one.push_back(constant(getF64(), 0));
    return flatten({one, constant(getI64(), 0)});
  }
  State lift(const Element &x, Scalar) const override {
    return flatten(splitExponent(x.convert(use.result).parts));
  }
  bool hasStep() const override { return true; }
  State step(const State &a, const State &b) const override {
    Scaled x = unflatten(a), y = unflatten(b);
    return flatten({multiplyParts(x.parts, y.parts), x.exponent + y.exponent});
  }
  State combine(const State &a, const State &b) const override {
    return flatten(unflatten(step(a, b)).normalize());
  }
  Element finish(const State &state, Scalar) const override {
    Scaled product = unflatten(state);
    return getRealType(use.result).isF64() ? product.normalize().evaluate()
                                           : product.evaluateNarrow();
  }

private:
  static State flatten(Scaled scaled) {
    scaled.parts.push_back(scaled.exponent);
    return scaled.parts;
  }
  static Scaled unflatten(State state) {
    Scalar exponent = state.pop_back_val();
    return {state, exponent};
  }
};

std::unique_ptr<Monoid> makeProduct(const MonoidUse &use) {
  if (isa<IntegerType>(use.result))
    return makeFold(use, Function::Multiply, 1);
  return std::make_unique<FloatProduct>(use);
}

} // namespace

template <>
std::unique_ptr<Monoid> makeMonoid(ProdOp, const MonoidUse &use) {
  return makeProduct(use);
}

template <>
std::unique_ptr<Monoid> makeMonoid(CumProdOp, const MonoidUse &use) {
  return makeProduct(use);
}

} // namespace mlir::scanfold
