// Compiled code, loaded into this process.

#ifndef SCANFOLD_LIB_JIT_EXECUTABLE_H
#define SCANFOLD_LIB_JIT_EXECUTABLE_H

#include "scanfold/Runtime/ABI.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm::orc {
class JITDylib;
} // namespace llvm::orc

namespace mlir::scanfold {

/// Destroying it unmaps the code.
class Executable {
public:
  static llvm::Expected<std::shared_ptr<Executable>>
  load(llvm::StringRef object, llvm::StringRef symbol);

  Executable(llvm::orc::JITDylib &library, sfrt::Entry entry)
      : entry(entry), library(library) {}
  Executable(const Executable &) = delete;
  Executable &operator=(const Executable &) = delete;
  ~Executable();

  /// How many exist.
  static int64_t count();

  const sfrt::Entry entry;

private:
  llvm::orc::JITDylib &library;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_LIB_JIT_EXECUTABLE_H
