// The kernel level of the dialect. Internal.

#ifndef SCANFOLD_DIALECT_KERNELOPS_H
#define SCANFOLD_DIALECT_KERNELOPS_H

#include "scanfold/Dialect/Layout.h"
#include "scanfold/Dialect/Ops.h"

#define GET_ATTRDEF_CLASSES
#include "scanfold/Dialect/KernelAttrs.h.inc"

namespace mlir::scanfold {
class KernelOp;

/// Whether each result of the map is 0 or a different axis.
bool selectsAxes(AffineMap map);
} // namespace mlir::scanfold

#define GET_OP_CLASSES
#include "scanfold/Dialect/KernelOps.h.inc"

#endif // SCANFOLD_DIALECT_KERNELOPS_H
