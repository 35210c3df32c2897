// Turns another framework's program into one that the JIT takes. Internal.

#ifndef SCANFOLD_JIT_IMPORT_H
#define SCANFOLD_JIT_IMPORT_H

#include "scanfold/JIT/Error.h"

namespace mlir::scanfold {

/// From StableHLO in generic form to text for `Program::parse`, which has no
/// locations. The entry is `main`.
llvm::Expected<std::string> importStablehlo(llvm::StringRef text);

} // namespace mlir::scanfold

#endif // SCANFOLD_JIT_IMPORT_H
