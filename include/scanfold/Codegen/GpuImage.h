// The image that a GPU's driver loads: an AMD code object, or PTX. Internal.

#ifndef SCANFOLD_CODEGEN_GPUIMAGE_H
#define SCANFOLD_CODEGEN_GPUIMAGE_H

#include "mlir/IR/BuiltinOps.h"
#include "scanfold/Codegen/Backend.h"

namespace mlir::scanfold {

/// The constant in the host's code that holds the image.
constexpr StringLiteral kImageName = "scanfold.image";

/// Compiles what `Backend::translate` made of a `gpu.module`, and leaves that
/// fit only to be destroyed. Not for two threads at once.
llvm::Expected<std::string> buildImage(Backend &backend, llvm::Module &kernels);

/// Defines `kImageName`, if the module's entries launch anything.
void embedImage(ModuleOp host, StringRef image);

/// The bitcode that an AMD code object was compiled from.
llvm::Expected<StringRef> findBitcode(const void *codeObject);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_GPUIMAGE_H
