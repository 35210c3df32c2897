// Exponentials and logarithms, and the functions that are built on them.

#include "Coefficients.h"

#include <cmath>

namespace mlir::scanfold {
namespace {

//===----------------------------------------------------------------------===//
// exp(x) = 2^n exp(r), where |r| <= ln(2) / 2
//===----------------------------------------------------------------------===//

/// An integer n, whose power of two is applied as two factors. That reaches
/// through the subnormals to zero, and past the largest float to inf.
struct Binade {
  /// Takes n = rint(x * factor), and stands for 2^(n + offset).
  Binade(Scalar x, double factor, int offset = 0) {
    double shift = getRoundingShift(x) + 2 * x.getBias() + offset;
    Scalar shifted = fma(x, factor, shift);
    n = shifted - shift;
    biased = shifted.bits();
  }

  Scalar scale(Scalar x) const {
    Scalar half = shiftRightUnsigned(biased, 1);
    auto getFactor = [&](Scalar field) {
      return (field << x.getFractionBits()).bitcast(x.getType());
    };
    return x * getFactor(half) * getFactor(biased - half);
  }

  Scalar n, biased;
};

/// At the low end a factor is 0, so that exp(-inf) makes no slow subnormal.
Scalar clampForExp(Scalar x, double unit = kLn2.high) {
  double bound = 2 * x.getBias() * unit;
  return clamp(x, -bound, bound - unit);
}

Scalar expNearZero(Scalar r) { return fma(fma(kExp(r), r, 1), r, 1); }

/// exp(x) * 2^offset
Scalar expTimesPowerOfTwo(Scalar x, int offset) {
  x = clampForExp(x);
  Binade binade(x, kLog2E.high, offset);
  DoubleWord ln2 = kLn2.like(x);
  return binade.scale(
      expNearZero(fma(binade.n, -ln2.low, fma(binade.n, -ln2.high, x))));
}

/// expm1(x - n ln(2)), whose high word is exact and whose low word is not tiny.
DoubleWord expm1OfRest(DoubleWord x, Scalar n) {
  DoubleWord ln2 = kLn2.like(n);
  Scalar high = fma(n, -ln2.high, x.high), low = fma(n, -ln2.low, x.low);
  Scalar r = high + low;
  return {high, fma(r * r, kExpm1(r), low)};
}

/// Nearly correctly rounded, so that powers that are floats come out exactly.
Scalar expOfWords(DoubleWord x) {
  Scalar high = clampForExp(x.high);
  Binade binade(high, kLog2E.high);
  DoubleWord rest =
      expm1OfRest({high, select(high == x.high, x.low, 0)}, binade.n);
  DoubleWord sum = addOrdered(high.like(1), rest.high);
  return binade.scale(sum.high + (sum.low + rest.low));
}

Scalar evaluateOdd(const Polynomial &tail, Scalar x) {
  Scalar square = x * x;
  return fma(x * square, tail(square), x);
}

/// Below this, x^2 is lost beside 1; above its inverse, 1 is lost beside x^2.
double getRootOfEpsilon(Scalar x) {
  return std::ldexp(1, -(x.getFractionBits() + 3) / 2);
}

//===----------------------------------------------------------------------===//
// log(x) = k ln(2) + log(1 + f), where 1 + f is within sqrt(2) of 1
//===----------------------------------------------------------------------===//

struct Logarithm {
  explicit Logarithm(Scalar x) : x(x) {
    int fractionBits = x.getFractionBits();
    Scalar isSubnormal = x < std::ldexp(1, 1 - x.getBias());
    Scalar bits =
        select(isSubnormal, x * std::ldexp(1, fractionBits), x).bits();
    Scalar power = (bits - x.like(std::sqrt(0.5)).bits()) >> fractionBits;
    f = (bits - (power << fractionBits)).bitcast(x.getType()) - 1;
    k = power.toInt(32).to(x.getType()) -
        select(isSubnormal, x.like(fractionBits), 0);

    // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
    Scalar s = f / (f + 2), square = s * s;
    tail = s * fma(square + square, kAtanh(square), -f);
  }

  explicit Logarithm(DoubleWord words) : Logarithm(words.high) {
    tail = tail + words.low / words.high;
  }

  Scalar withSpecialValues(Scalar result) const {
    Scalar special = select(x == 0, -kInfinity, select(x < 0, kNan, x));
    return select((x > 0) & (x < kInfinity), result, special);
  }

  Scalar natural() const {
    DoubleWord ln2 = kLn2.like(x);
    return withSpecialValues(fma(k, ln2.high, f + fma(k, ln2.low, tail)));
  }

  /// To the base in which e and 2 have these logarithms.
  Scalar inBase(Constant logOfE, Constant logOfTwo) const {
    DoubleWord e = logOfE.like(x), two = logOfTwo.like(x);
    Scalar small = fma(tail, e.high, fma(f, e.low, k * two.low));
    return withSpecialValues(fma(k, two.high, fma(f, e.high, small)));
  }

  /// With 11 more bits, which a power uses up on its result's exponent.
  DoubleWord naturalInWords() const {
    DoubleWord s = divide(extend(f), addOrdered(f.like(2), f));
    DoubleWord square = multiply(s, s);
    Scalar z = square.round();
    DoubleWord series = add(kThird.like(x), extend(z * kAtanhFar(z)));
    DoubleWord half = add(s, multiply(multiply(s, square), series));
    DoubleWord sum =
        add(multiply(extend(k), kLn2.like(x)), {half.high * 2, half.low * 2});
    return {withSpecialValues(sum.high), sum.low};
  }

  /// `tail` is log(1 + f) - f.
  Scalar x, k, f, tail;
};

/// log(x + sqrt(x^2 + addend))
Scalar logOfHyperbola(Scalar x, int addend) {
  DoubleWord root = sqrt(add(multiplyExactly(x, x), extend(x.like(addend))));
  Scalar isLarge = x > 1 / getRootOfEpsilon(x);
  Logarithm log(select(isLarge, extend(x), add(extend(x), root)));
  log.k = select(isLarge, log.k + 1, log.k);
  return log.natural();
}

} // namespace

Scalar expandExp(Scalar x) { return expTimesPowerOfTwo(x, 0); }

Scalar expandExp2(Scalar x) {
  x = clampForExp(x, 1);
  Binade binade(x, 1);
  return binade.scale(expNearZero((x - binade.n) * kLn2.high));
}

Scalar expandExpm1(Scalar x) {
  // The halved power stays finite for as long as the result does.
  Scalar bounded = clamp(x, -40.0, (x.getBias() + 1.25) * kLn2.high);
  Binade binade(bounded, kLog2E.high, -1);
  DoubleWord rest = expm1OfRest(extend(bounded), binade.n);
  Scalar power = binade.scale(x.like(1));
  Scalar half = fma(power, rest.low, fma(power, rest.high, power - 0.5));
  return select(abs(x) < 0x1p-60, x, half + half);
}

Scalar expandSinh(Scalar x) {
  Scalar a = abs(x), half = expTimesPowerOfTwo(a, -1);
  return copySign(select(a < 1, evaluateOdd(kSinh, a), half - 0.25 / half), x);
}

Scalar expandCosh(Scalar x) {
  Scalar half = expTimesPowerOfTwo(abs(x), -1);
  return half + 0.25 / half;
}

Scalar expandTanh(Scalar x) {
  Scalar a = abs(x);
  Scalar far = 1 - 2 / (expandExp(atMost(a + a, 40)) + 1);
  return copySign(select(a < 0.875, evaluateOdd(kTanh, a), far), x);
}

Scalar expandErf(Scalar x) {
  Scalar a = atMost(abs(x), 6), square = a * a;
  Scalar far = fma(-expandExp(-square), kErfc((a - 1) / (a + 2)), 1);
  return copySign(select(a < 1, fma(a, kErf(square), a), far), x);
}

Scalar expandLog(Scalar x) { return Logarithm(x).natural(); }

Scalar expandLog2(Scalar x) { return Logarithm(x).inBase(kLog2E, {1, 0}); }

Scalar expandLog10(Scalar x) { return Logarithm(x).inBase(kLog10E, kLog10Of2); }

Scalar expandLog1p(Scalar x) {
  Scalar log = Logarithm(addExactly(x, x.like(1))).natural();
  return select(abs(x) < getRootOfEpsilon(x) / 2, fma(x * -0.5, x, x), log);
}

Scalar expandAsinh(Scalar x) {
  Scalar a = abs(x);
  return select(a < getRootOfEpsilon(x), x, copySign(logOfHyperbola(a, 1), x));
}

Scalar expandAcosh(Scalar x) {
  return select(x < 1, kNan, logOfHyperbola(x, -1));
}

Scalar expandAtanh(Scalar x) {
  Scalar a = abs(x), one = x.like(1);
  DoubleWord ratio = divide(addOrdered(one, a), addOrdered(one, -a));
  Scalar log = select(a > 1, kNan, Logarithm(ratio).natural());
  return select(a < getRootOfEpsilon(x), x, copySign(log * 0.5, x));
}

Scalar expandCbrt(Scalar x) {
  // Small values move up, so that the residual below is not subnormal.
  int boost = x.getFractionBits();
  Scalar isSmall = abs(x) < 1;
  Scalar a = abs(x) * select(isSmall, x.like(std::ldexp(1, 3 * boost)), 1);
  Scalar guess = expandExp(expandLog(a) * kThird.high);
  DoubleWord other = divide(extend(a), multiplyExactly(guess, guess));
  Scalar root = fma((other.high - guess) + other.low, kThird.high, guess);
  root = root * select(isSmall, x.like(std::ldexp(1, -boost)), 1);
  return select((x != 0) & isFinite(x), copySign(root, x), x);
}

Scalar expandPow(Scalar x, Scalar y) {
  Scalar a = abs(x);
  Scalar magnitude =
      x.getWidth() == 32
          ? expandExp(expandLog(a.toF64()) * y.toF64()).toF32()
          : expOfWords(multiply(Logarithm(a).naturalInWords(), extend(y)));
  magnitude =
      select((y == 0) | (x == 1) | ((a == 1) & ~isNan(y)), 1, magnitude);

  Scalar isWhole = rint(y) == y;
  Scalar isOdd = isWhole & (rint(y * 0.5) != y * 0.5);
  Scalar isComplex = (x < 0) & (x > -kInfinity) & ~isWhole;
  return select(isComplex, kNan,
                select(isOdd, copySign(magnitude, x), magnitude));
}

} // namespace mlir::scanfold
