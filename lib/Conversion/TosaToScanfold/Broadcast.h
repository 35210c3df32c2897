// In TOSA a dynamic size broadcasts if it turns out to be 1. In Scanfold only a
// static 1 does.

#ifndef SCANFOLD_CONVERSION_TOSATOSCANFOLD_BROADCAST_H
#define SCANFOLD_CONVERSION_TOSATOSCANFOLD_BROADCAST_H

#include "../Raise/Raiser.h"

namespace mlir::scanfold::raising {

/// Stretches each dynamic axis that may be shorter than another operand's.
Values broadcastAtRunTime(Raiser &b, ValueRange operands);

} // namespace mlir::scanfold::raising

#endif // SCANFOLD_CONVERSION_TOSATOSCANFOLD_BROADCAST_H
