// Decides which memory to ask for while an operand is read.

#ifndef SCANFOLD_CODEGEN_COMMON_LOOKAHEAD_H
#define SCANFOLD_CODEGEN_COMMON_LOOKAHEAD_H

#include "Tiling.h"

namespace mlir::scanfold {

/// About what a core reads in the latency of memory. On Zen 2, 512 bytes leave
/// narrow loads waiting, and 2048 are a fifth slower for all.
constexpr int64_t kNearBytes = 768;

struct Lookahead {
  /// The bytes from an element to the one to ask for.
  Int distance;
  /// Whether all the memory that follows is read in order, and is too much for
  /// the caches near a core.
  Int isLongStream;
};

/// Which of a row's sweeps asks: the only one, the second of several, or
/// another.
enum class Asker : uint8_t { Only, Second, Other };

/// `strides` are an operand's, in bytes, and `bytes` are those of an element.
Lookahead planLookahead(const Tiling &tiling, ArrayRef<Int> extents,
                        ArrayRef<Int> strides, int64_t bytes, Asker asker,
                        Int hasWholeRows);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_LOOKAHEAD_H
