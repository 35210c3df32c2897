// The arrays that programs take and return, and their types.

#ifndef SCANFOLD_JIT_ARRAY_H
#define SCANFOLD_JIT_ARRAY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace mlir::scanfold {

/// `i1` is Bool, signless integers are signed, and `index` is Int64.
enum class ElementType : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128
};

constexpr int64_t getBytes(ElementType type) {
  constexpr uint8_t bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return bytes[size_t(type)];
}

/// NumPy's name, such as "float32".
llvm::StringRef getName(ElementType type);

/// The type of an argument or a result. A scalar has rank 0.
struct ArrayType {
  static constexpr int64_t kDynamic = -1;

  int getRank() const { return int(shape.size()); }

  ElementType element;
  /// Whether it is a number and not a tensor. Its data is always on the host.
  bool isScalar = false;
  llvm::SmallVector<int64_t, 4> shape;
};

/// A view of memory. It owns nothing.
struct Array {
  /// The element at index (0, ..., 0), at any alignment.
  void *data = nullptr;
  int64_t *sizes = nullptr;
  /// In bytes.
  int64_t *strides = nullptr;
  int rank = 0;
  ElementType element = ElementType::Bool;
};

struct Result : Array {
  /// If set, the array is the caller's buffer. Otherwise `sizes` and `strides`
  /// point to room for the result's rank, and a call fills in everything.
  bool isProvided = false;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_JIT_ARRAY_H
