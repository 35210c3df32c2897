// From the LLVM dialect to machine code. Internal.

#ifndef SCANFOLD_CODEGEN_BACKEND_H
#define SCANFOLD_CODEGEN_BACKEND_H

#include "scanfold/Codegen/Target.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir {
class DialectRegistry;
class Operation;
} // namespace mlir

namespace mlir::scanfold {

/// Serves any number of modules, on one thread at a time.
class Backend {
public:
  enum class Output : uint8_t { Object, Assembly };

  static llvm::Expected<std::unique_ptr<Backend>> create(const Target &target);
  ~Backend();

  /// Adds what `translate` needs of a module's context.
  static void registerTranslations(DialectRegistry &registry);

  /// Returns optimized LLVM IR, or null after a diagnostic.
  std::unique_ptr<llvm::Module> translate(Operation *module,
                                          llvm::LLVMContext &context);

  /// Leaves the module fit only to be destroyed.
  llvm::Expected<std::string> emit(llvm::Module &module, Output output);

  const llvm::TargetMachine &getMachine() const { return *machine; }

private:
  explicit Backend(llvm::TargetMachine *machine);
  void optimize(llvm::Module &module);

  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_BACKEND_H
