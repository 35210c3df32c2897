// Builds an `sfrt::Entry`: its arguments, its calls to the context, and its
// early returns.

#ifndef SCANFOLD_CODEGEN_COMMON_HOSTFUNCTION_H
#define SCANFOLD_CODEGEN_COMMON_HOSTFUNCTION_H

#include "CodeBuilder.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "scanfold/Runtime/ABI.h"

namespace mlir::scanfold {

/// An `sfrt::Tensor`'s contents.
struct Descriptor {
  Value data;
  SmallVector<Int> sizes, strides;
};

class HostFunction : public CodeBuilder {
public:
  /// Fills the body of a function that `declare` made.
  explicit HostFunction(LLVM::LLVMFuncOp function);
  static LLVM::LLVMFuncOp declare(OpBuilder &builder, Location loc,
                                  StringRef name);

  Descriptor readArgument(unsigned index, int64_t rank);
  Descriptor readResult(unsigned index, int64_t rank);
  void writeResultShape(unsigned index, const Descriptor &result);
  void writeResultData(unsigned index, Value data);

  void require(Int condition, const Twine &message);
  Int isShapesOnly();
  void returnIf(Int condition, function_ref<void()> emitReturn);
  void returnOk() { returnStatus(sfrt::Status::Ok); }

  /// These return from the function if they fail.
  Value allocateBuffer(Int bytes);
  Value upload(StringRef bytes);
  void launch(ArrayRef<Value> kernel, ArrayRef<Value> work,
              ArrayRef<Value> operands);
  void release(Value buffer);

  /// A constant that ends in a zero byte.
  Value getString(StringRef text);
  /// An array of pointers and i64 values on the stack.
  Value getWords(ArrayRef<Value> words);

private:
  Value getTensor(unsigned array, unsigned index);
  Descriptor read(Value tensor, int64_t rank);
  Value callContext(size_t field, Type result, ValueRange arguments);
  Value checkAllocation(Value pointer);
  void returnStatus(sfrt::Status status);

  LLVM::LLVMFuncOp function;
  Type pointerType;
  llvm::StringMap<LLVM::GlobalOp> strings;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_HOSTFUNCTION_H
