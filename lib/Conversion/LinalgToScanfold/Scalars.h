// Raises the arith, math and complex ops in the body of a linalg op.

#ifndef SCANFOLD_CONVERSION_LINALGTOSCANFOLD_SCALARS_H
#define SCANFOLD_CONVERSION_LINALGTOSCANFOLD_SCALARS_H

#include "../Raise/Raiser.h"

namespace mlir::scanfold::raising {

/// Builds the op on `operands`, which are scalars or tensors, with `i64` for
/// `index`. It fails if Scanfold has no equivalent.
Value raiseScalarOp(Raiser &b, Operation *op, ArrayRef<Value> operands);

} // namespace mlir::scanfold::raising

#endif // SCANFOLD_CONVERSION_LINALGTOSCANFOLD_SCALARS_H
