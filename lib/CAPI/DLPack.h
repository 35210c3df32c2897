// Converts between DLPack's tensors and the JIT's arrays.

#ifndef SCANFOLD_LIB_CAPI_DLPACK_H
#define SCANFOLD_LIB_CAPI_DLPACK_H

#include "mlir/Support/LLVM.h"
#include "scanfold/JIT/Program.h"

#include <dlpack/dlpack.h>

namespace mlir::scanfold {

DLDataType getDataType(ElementType type);

/// The arrays of one call, and the device that they share.
class CallTensors {
public:
  CallTensors(const Program &program, const DLTensor *arguments,
              size_t numArguments)
      : program(program), givenArguments(arguments, numArguments) {}

  /// For a call into the caller's buffers.
  llvm::Error bindProvided(const DLTensor *buffers, size_t count);
  /// For a call that allocates. Unless it `runs`, tensors need no data.
  llvm::Error bindNew(size_t count, bool runs);

  /// Hands over the results that the call allocated, or frees them and fails.
  llvm::Error exportResults(DLManagedTensor **exported) const;

  SmallVector<Array, 4> arguments;
  SmallVector<Result, 4> results;
  Device *device = nullptr;

private:
  struct Shape {
    int64_t sizes[sfrt::kMaxRank], strides[sfrt::kMaxRank];
  };

  llvm::Error bindArguments(size_t numResults);
  llvm::Error bind(const DLTensor &tensor, const Twine &role, bool isScalar,
                   Array &array);
  llvm::Error findDevice();
  Shape &takeShape() { return shapes[numTaken++]; }

  const Program &program;
  ArrayRef<DLTensor> givenArguments;
  SmallVector<Shape, 8> shapes;
  size_t numTaken = 0;
  bool needsData = true;
  std::optional<DLDevice> place;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_LIB_CAPI_DLPACK_H
