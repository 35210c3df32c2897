// Prints arrays for people to read.

#ifndef SCANFOLD_TOOLS_SCANFOLD_RUN_PRINT_H
#define SCANFOLD_TOOLS_SCANFOLD_RUN_PRINT_H

#include "scanfold/JIT/Array.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir::scanfold {

/// Prints the type and shape, then every element, in nested brackets.
void printArray(const Array &array, llvm::raw_ostream &stream);

} // namespace mlir::scanfold

#endif // SCANFOLD_TOOLS_SCANFOLD_RUN_PRINT_H
