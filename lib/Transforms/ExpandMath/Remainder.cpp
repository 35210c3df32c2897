// The exact remainder of two floats, without a loop over their exponents.

#include "Math.h"

namespace mlir::scanfold {
namespace {

/// Exact arithmetic, in f64, modulo an integer below 2^53. Residues lie within
/// half of it from zero.
struct Ring {
  Scalar reduce(Scalar x) const { return fma(-rint(x * inverse), modulus, x); }

  Scalar multiply(Scalar a, Scalar b) const {
    DoubleWord product = multiplyExactly(a, b);
    return reduce(reduce(reduce(product.high)) + product.low);
  }

  Scalar modulus, inverse = 1 / modulus;
};

} // namespace

/// With x = a 2^i and y = b 2^j, it is (a 2^(i - j) mod b) 2^j, and the power
/// of two comes from repeated squaring.
Scalar expandRemainder(Scalar x, Scalar y) {
  Scaled dividend = splitExponent(abs(x)), divisor = splitExponent(abs(y));
  Ring ring = {divisor.parts.front() * 0x1p52};
  Scalar gap = dividend.exponent - divisor.exponent;

  // Enough that the gap's leading bits give a power below 2^52.
  int squarings = x.getWidth() == 32 ? 3 : 6;
  Scalar power = powerOfTwo(gap >> squarings);
  for (int bit = squarings - 1; bit >= 0; --bit) {
    power = ring.multiply(power, power);
    power = select((gap & (1 << bit)) != 0, ring.reduce(power + power), power);
  }
  Scalar rest =
      ring.multiply(ring.reduce(dividend.parts.front() * 0x1p52), power);
  rest = select(rest < 0, rest + ring.modulus, rest);

  Scaled scaled = Scaled{{rest}, divisor.exponent - 52}.normalize();
  Scalar result = copySign(scaled.evaluate().front().to(x.getType()), x);
  result = select(abs(x) < abs(y), x, result);
  return select(isFinite(x) & (abs(y) > 0), result, kNan);
}

} // namespace mlir::scanfold
