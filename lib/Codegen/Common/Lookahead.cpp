// Decides which memory to ask for while an operand is read.

#include "Lookahead.h"

namespace mlir::scanfold {

/// Two rows of this many elements still fit in the caches near a core.
constexpr int64_t kCachedRowLength = 1 << 17;
/// Beyond those caches.
constexpr int64_t kLongStreamBytes = 2 << 20;
/// A shorter piece of memory ends before the hardware has learnt to follow it.
constexpr int64_t kShortPieceBytes = 16 << 10;
/// A burst across rows that are no wider reads one small piece of memory.
constexpr int64_t kNarrowLineBytes = 1024;

/// The loops, from the one whose index changes most often.
static SmallVector<unsigned> getVisitingOrder(const Tiling &tiling) {
  SmallVector<unsigned> order;
  if (tiling.unrolled)
    order.push_back(*tiling.unrolled);
  order.push_back(tiling.vectorLoop);
  if (tiling.sweep && tiling.isAcrossRows())
    order.push_back(*tiling.sweep);
  llvm::append_range(order, llvm::reverse(tiling.outerSwept));
  if (tiling.line && !tiling.isAcrossRows())
    order.push_back(*tiling.line);
  llvm::append_range(order, llvm::reverse(tiling.outerKept));
  return order;
}

Lookahead planLookahead(const Tiling &tiling, ArrayRef<Int> extents,
                        ArrayRef<Int> strides, int64_t bytes, Asker asker,
                        Int hasWholeRows) {
  // The bytes that are read without a jump, and the length of that jump.
  Int piece = bytes, jump = 0, goesOn = 1;
  for (unsigned loop : getVisitingOrder(tiling)) {
    jump = select(goesOn, strides[loop], jump);
    goesOn = goesOn && equal(strides[loop], piece);
    piece = select(goesOn, piece * extents[loop], piece);
  }
  Int laneStride = strides[tiling.vectorLoop];
  Int near = select(laneStride < 0, -kNearBytes, kNearBytes);
  bool isShared = tiling.line && strides[*tiling.line].is(0);
  Int isLong = !isShared && piece > kLongStreamBytes;
  if (tiling.isAcrossRows())
    return {near, isLong && (!tiling.sweep ||
                             laneStride * extents[tiling.vectorLoop] <=
                                 kNarrowLineBytes)};

  // The first sweep of a row waits for memory, and the later ones compute, so
  // the second fetches the next row.
  Int isCached = asker != Asker::Only && tiling.line &&
                 tiling.outerSwept.empty() && hasWholeRows &&
                 extents[tiling.vectorLoop] <= kCachedRowLength;
  Int jumps = !goesOn && piece > bytes && piece <= kShortPieceBytes;
  Int distance = select(jumps, jump, near);
  if (asker == Asker::Second && tiling.line)
    return {select(isCached, strides[*tiling.line], distance), isLong};
  return {distance, isLong && !isCached};
}

} // namespace mlir::scanfold
