// Writes the C header that comes with an object.

#ifndef SCANFOLD_TOOLS_SCANFOLD_COMPILE_HEADER_H
#define SCANFOLD_TOOLS_SCANFOLD_COMPILE_HEADER_H

#include "mlir/Support/LLVM.h"
#include "scanfold/JIT/Program.h"

namespace mlir::scanfold {

/// Defines `name` and `name_shapes`, which call the entry `symbol`. Both
/// strings must be C identifiers.
void writeHeader(const Program &program, StringRef name, StringRef symbol,
                 raw_ostream &stream);

} // namespace mlir::scanfold

#endif // SCANFOLD_TOOLS_SCANFOLD_COMPILE_HEADER_H
