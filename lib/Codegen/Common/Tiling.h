// The part that each of a scheduled kernel's loops plays.

#ifndef SCANFOLD_CODEGEN_COMMON_TILING_H
#define SCANFOLD_CODEGEN_COMMON_TILING_H

#include "CodeBuilder.h"
#include "LoopNest.h"

namespace mlir::scanfold {

/// One of the words that the host passes to a kernel.
struct Word {
  enum Kind : uint8_t { Extent, Scalar, Address, Stride } kind;
  unsigned operand;
  /// The loop of an extent or stride, or the part of a complex scalar.
  unsigned index;
};

/// The loops fall into these groups, any of which may be empty:
///
///     kept:   outer kept loops ... the *line*, which is cut into tiles
///     swept:  outer swept loops ... the *sweep*, which is cut into steps
///     the unrolled loop, kept or swept
///     a kept loop inside a staged tile
///
/// The lanes of a vector lie along the line or along the sweep.
class Tiling : public LoopNest {
public:
  explicit Tiling(KernelOp kernel);

  ScheduleAttr schedule;
  SmallVector<unsigned> outerKept, outerSwept;
  std::optional<unsigned> line, sweep, unrolled, insideTile;
  unsigned vectorLoop;
  int64_t lanes;

  bool isAcrossRows() const { return line == vectorLoop; }
  /// A staged row is one run, and is never split.
  bool isStaged() const { return schedule.getStaged(); }
  int64_t getTileRows() const { return isAcrossRows() ? lanes : 1; }
  int64_t getStepLength() const { return isAcrossRows() ? 1 : lanes; }
  bool isUnrolledSwept() const {
    return unrolled && getLoops()[*unrolled].swept;
  }
  /// The vectors that a value of each row takes.
  int64_t getRowCopies() const {
    return isUnrolledSwept() ? 1 : schedule.getUnrolled();
  }
  /// A run adds at most 64 elements to a lane, unless it is a staged row. With
  /// no panel, it is one burst.
  int64_t getRunSteps() const;

  /// Everything about the launch that is not known at compile time.
  SmallVector<Word> getWords() const;

  /// The fields of `sfrt::Work`, given the extent of each loop.
  struct Work {
    Int lineTiles, lines, sweepLength, sweeps;
  };
  Work getWork(ArrayRef<Int> extents) const;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_TILING_H
