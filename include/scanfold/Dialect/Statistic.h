// The element types that an operation takes and gives. Internal.

#ifndef SCANFOLD_DIALECT_STATISTIC_H
#define SCANFOLD_DIALECT_STATISTIC_H

#include <cstdint>

namespace mlir::scanfold {

/// Families of element types, as bits of a set.
enum Family : uint8_t {
  kNone = 0,
  kBool = 1,
  kInt = 2,
  kFloat = 4,
  kComplex = 8,
  kBits = kBool | kInt,
  kReal = kInt | kFloat,
  kOrdered = kBool | kReal,
  kInexact = kFloat | kComplex,
  kNumber = kReal | kComplex,
  kAll = kBool | kNumber
};

/// A named reduction's or scan's `Scanfold_Types`, from AccumulationOps.td.
struct Statistic {
  enum Result : uint8_t { Widened, Same, Inexact, RealInexact, Int64, Bool };

  Family inputs;
  /// The result without a `dtype`.
  Result result;
  /// What `dtype` may be besides that.
  Family dtypes;
  bool takesInitial;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_DIALECT_STATISTIC_H
