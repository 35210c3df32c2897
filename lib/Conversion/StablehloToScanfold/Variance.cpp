// Recognizes what `jax.numpy.var` and `std` expand to:
//
//   d = n - correction
//   select(d > 0, sum(square(x - sum(x) / n)) / d, NaN)
//
// The named ops read x once, and keep the numerical contract. The guard tells
// the expansion from a formula of the user's, whose roundings must be kept.

#include "Import.h"

namespace mlir::scanfold::raising {
namespace {

using F = Function;

/// NaN is a number here, and a cast is taken to keep its operand's value.
std::optional<double> getNumber(Value value) {
  if (auto cast = value.getDefiningOp<CastOp>();
      cast && cast.getType().isFloat())
    value = cast.getInput();
  TypedAttr constant = getConstant(value);
  if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    return real.getValueAsDouble();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(constant);
      integer && integer.getValue().isNonNegative())
    return double(integer.getValue().getZExtValue());
  return std::nullopt;
}

/// Rebuilds a cast of a rearrangement, or either, around another value. Null if
/// `replace` gives null.
Value replaceInside(Raiser &b, Value value,
                    function_ref<Value(Value)> replace) {
  Type element = getElementTypeOrSelf(value);
  if (auto cast = value.getDefiningOp<CastOp>())
    value = cast.getInput();
  auto rearrange = value.getDefiningOp<RearrangeOp>();
  Value inner = replace(rearrange ? rearrange.getInput() : value);
  if (!inner || !element.isFloat())
    return {};
  if (rearrange)
    inner = b.rearrange(inner, Axes(rearrange.getAxes()), b.getSizes(value));
  return b.convert(inner, element);
}

SumOp matchPlainSum(Value value) {
  auto sum = value.getDefiningOp<SumOp>();
  return sum && sum->getNumOperands() == 1 && !sum.getSkipNan() &&
                 !sum.getKeepdims() && sum.getInput().getType().hasStaticShape()
             ? sum
             : SumOp();
}

/// Steps through a rearrangement. `axes` says where each axis came from.
Value skipRearrange(Value value, Axes &axes) {
  auto rearrange = value.getDefiningOp<RearrangeOp>();
  if (!rearrange)
    return value;
  for (int64_t &axis : axes)
    axis = axis == -1 ? -1 : rearrange.getAxes()[axis];
  return rearrange.getInput();
}

/// Whether each element of `mean` is the mean of x's row at the same place.
bool isMeanOf(Value mean, Value x, ArrayRef<int64_t> reduced, Value count) {
  if (mean.getType() != x.getType())
    return false;
  ArrayRef<int64_t> shape = getShapeOf(x.getType());
  Axes sources = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  mean = skipRearrange(mean, sources);
  ValueRange quotient = matchApply(mean, F::Divide);
  if (quotient.empty() || quotient[0].getType() != mean.getType() ||
      getConstant(quotient[1]) != getConstant(count))
    return false;
  SumOp sum = matchPlainSum(skipRearrange(quotient[0], sources));
  if (!sum || sum.getInput() != x || sum.getAxes() != reduced)
    return false;

  double length = 1;
  int64_t kept = 0;
  for (auto [axis, size, source] : llvm::enumerate(shape, sources)) {
    if (llvm::is_contained(reduced, int64_t(axis)))
      length *= double(size);
    else if (source != kept++ && size != 1)
      return false;
  }
  Type element = getElementTypeOrSelf(x);
  return element.isFloat() &&
         getConstant(count) == FloatAttr::get(element, length);
}

Value raiseVar(Raiser &b, ValueRange select) {
  ValueRange guard = matchApply(select[0], F::Greater);
  if (guard.empty() || getNumber(guard[1]) != 0 ||
      !std::isnan(getNumber(select[2]).value_or(0)))
    return {};
  ValueRange divisor = matchApply(guard[0], F::Subtract);
  if (divisor.empty() || !getNumber(divisor[1]) ||
      !(getNumber(divisor[0]) > getNumber(divisor[1])))
    return {};

  auto replaceSum = [&](Value value) -> Value {
    SumOp sum = matchPlainSum(value);
    ValueRange square =
        sum ? matchApply(sum.getInput(), F::Square) : ValueRange();
    ValueRange centered =
        square.empty() ? square : matchApply(square[0], F::Subtract);
    if (centered.empty() ||
        !isMeanOf(centered[1], centered[0], sum.getAxes(), divisor[0]))
      return {};
    return VarOp::create(b, sum.getType(), centered[0], /*initial=*/Value(),
                         /*where=*/Value(), /*skip_nan=*/false, sum.getAxes(),
                         /*keepdims=*/false, APFloat(*getNumber(divisor[1])));
  };
  return replaceInside(b, select[1], [&](Value value) {
    ValueRange quotient = matchApply(value, F::Divide);
    if (quotient.empty() || quotient[1] != guard[0] ||
        quotient[0].getDefiningOp<CastOp>())
      return Value();
    return replaceInside(b, quotient[0], replaceSum);
  });
}

Value raiseStd(Raiser &b, Value radicand) {
  return replaceInside(b, radicand, [&](Value value) -> Value {
    auto var = value.getDefiningOp<VarOp>();
    if (!var)
      return {};
    return StdOp::create(b, var->getResultTypes(), var->getOperands(),
                         var->getAttrs());
  });
}

} // namespace

Value recognizeVariance(Raiser &b, Value value) {
  Value named;
  if (ValueRange select = matchApply(value, F::Select); !select.empty())
    named = raiseVar(b, select);
  else if (ValueRange root = matchApply(value, F::Sqrt); !root.empty())
    named = raiseStd(b, root[0]);
  return named ? named : value;
}

} // namespace mlir::scanfold::raising
