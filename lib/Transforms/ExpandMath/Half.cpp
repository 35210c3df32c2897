// Conversions of f16 and bf16 on bits. LLVM's own call a library that may be
// missing or, for bf16, flush subnormals.

#include "Math.h"

namespace mlir::scanfold {
namespace {

/// The difference of the two exponent biases, placed as in an f32.
constexpr int kRebias = (127 - 15) << 23;

/// Drops low bits, rounding to nearest and ties to even.
Scalar shiftRightRounding(Scalar bits, int count) {
  Scalar isOdd = shiftRightUnsigned(bits, count) & 1;
  return shiftRightUnsigned(bits + ((1 << (count - 1)) - 1) + isOdd, count);
}

Scalar extendF16(Scalar bits) {
  Type f32 = bits.getBuilder().getF32Type();
  Scalar magnitude = bits & 0x7fff;
  Scalar subnormal = (magnitude.to(f32) * 0x1p-24).bits();
  Scalar normal = (magnitude << 13) +
                  select(magnitude < 0x7c00, bits.like(kRebias), 2 * kRebias);
  return select(magnitude < 0x400, subnormal, normal) | ((bits & 0x8000) << 16);
}

Scalar truncateToF16(Scalar x) {
  Scalar magnitude = abs(x);
  // A half's last bit is worth as much as a subnormal f16's.
  Scalar subnormal = (magnitude + 0.5).bits() - x.like(0.5).bits();
  Scalar normal =
      atMost(shiftRightRounding(magnitude.bits() - kRebias, 13), 0x7c00);
  Scalar bits = select(magnitude < 0x1p-14, subnormal, normal);
  return select(isNan(x), 0x7e00, bits) |
         (shiftRightUnsigned(x.bits(), 16) & 0x8000);
}

Scalar truncateToBF16(Scalar x) {
  return select(isNan(x), 0x7fc0, shiftRightRounding(x.bits(), 16));
}

} // namespace

Scalar expandExtend(Scalar x, Type wide, bool nativeHalf) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  if (x.getType().isF16() && nativeHalf)
    return x.toF32().to(wide);
  Scalar bits = x.bits().fromUnsignedTo(b.getI32Type());
  bits = x.getType().isF16() ? extendF16(bits) : bits << 16;
  return bits.bitcast(b.getF32Type()).to(wide);
}

Scalar expandTruncate(Scalar x, Type half, bool nativeHalf) {
  if (x.getWidth() == 64) {
    // Round to odd, with two bits to spare. Wherever the result is neither 0
    // nor inf, an f32 then holds the number exactly.
    int64_t dropped =
        (1LL << (51 - cast<FloatType>(half).getFPMantissaWidth())) - 1;
    Scalar bits = x.bits();
    x = ((bits | ((bits & dropped) + dropped)) & ~dropped)
            .bitcast(x.getType())
            .toF32();
  }
  if (half.isF16() && nativeHalf)
    return x.to(half);
  Scalar bits = half.isF16() ? truncateToF16(x) : truncateToBF16(x);
  return bits.toInt(16).bitcast(half);
}

} // namespace mlir::scanfold
