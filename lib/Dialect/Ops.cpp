// The generated definitions of the public operations.

#include "scanfold/Dialect/Ops.h"

#include "scanfold/Dialect/Enums.cpp.inc"
#include "scanfold/Dialect/Interfaces.cpp.inc"

#define GET_OP_CLASSES
#include "scanfold/Dialect/Ops.cpp.inc"
