// Emits the loops that take a task through its tiles and along their rows.

#ifndef SCANFOLD_CODEGEN_COMMON_TRAVERSAL_H
#define SCANFOLD_CODEGEN_COMMON_TRAVERSAL_H

#include "Machine.h"
#include "Tiling.h"

namespace mlir::scanfold {

/// Consecutive steps of a sweep. The first `whole` of them have all their
/// lanes.
struct Steps {
  Int first, count, whole;
};

/// Each `forEach` sets the members below for its body.
class Traversal {
public:
  Traversal(CodeBuilder &builder, const Machine &machine, const Tiling &tiling,
            const Frame &frame, ArrayRef<Int> extents);

  void forEachPanel(function_ref<void()> body);
  void forEachTile(function_ref<void()> body);
  void forEachInsideTile(function_ref<void()> body);
  /// Visits `count` of a row's runs, or stops once `body` has set `stop`.
  void forEachRun(Int first, Int count, const Counter *stop,
                  function_ref<void(Int run, Steps steps)> body);
  void forEachBurst(Steps run, function_ref<void(Steps)> body);

  Int countRuns() const {
    return tiling.isStaged() ? 1 : work.sweeps * sweepRuns;
  }
  /// The index in the sweep of this thread's part of a step.
  Int getPosition(Int step) const {
    return (step * frame.teamSize + frame.teamRank) * tiling.getStepLength();
  }
  /// How many of the current tile's rows exist.
  Int countRows() const;

  ArrayRef<Int> extents;
  const Tiling::Work work;
  /// The steps of a sweep in which every thread has all its lanes.
  Int wholeSteps;

  /// The index of each loop but the sweep and the unrolled one.
  SmallVector<Int> indices;
  /// The current tile's number in its panel, and in the whole launch.
  Int tileInPanel, tile;
  /// The panels of this task that follow the current one in its line.
  Int panelsLeftInLine;

private:
  Steps getSteps(Int first, Int limit, Int most) const;

  CodeBuilder &builder;
  const Machine &machine;
  const Tiling &tiling;
  const Frame &frame;
  Int sweepSteps, sweepRuns;
  Int lineNumber, firstTile, numTiles;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_TRAVERSAL_H
