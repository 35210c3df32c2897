// Emits the loops that take a task through its tiles and along their rows.

#include "Traversal.h"

namespace mlir::scanfold {

constexpr int64_t kNarrowPanelTiles = 16, kNarrowPanelBurst = 16;

Traversal::Traversal(CodeBuilder &builder, const Machine &machine,
                     const Tiling &tiling, const Frame &frame,
                     ArrayRef<Int> extents)
    : extents(extents), work(tiling.getWork(extents)), indices(extents.size()),
      builder(builder), machine(machine), tiling(tiling), frame(frame) {
  Int teamLength = frame.teamSize * tiling.getStepLength();
  sweepSteps = ceilDiv(work.sweepLength, teamLength);
  wholeSteps = work.sweepLength / teamLength;
  sweepRuns = ceilDiv(sweepSteps, tiling.getRunSteps());
}

Int Traversal::countRows() const {
  if (!tiling.isAcrossRows())
    return 1;
  return min(extents[tiling.vectorLoop] - indices[tiling.vectorLoop],
             tiling.lanes);
}

void Traversal::forEachTile(function_ref<void()> body) {
  builder.repeat(0, numTiles, [&](Int number) {
    tileInPanel = number;
    tile = lineNumber * work.lineTiles + firstTile + number;
    if (tiling.line)
      indices[*tiling.line] = (firstTile + number) * tiling.getTileRows();
    body();
  });
}

void Traversal::forEachInsideTile(function_ref<void()> body) {
  if (!tiling.insideTile)
    return body();
  builder.repeat(0, extents[*tiling.insideTile], [&](Int index) {
    indices[*tiling.insideTile] = index;
    body();
  });
}

void Traversal::forEachPanel(function_ref<void()> body) {
  bool single = tiling.schedule.getPanel() == 1 || work.lineTiles.is(1);
  Int panelTiles = single ? 1 : frame.panelTiles;
  Int linePanels = ceilDiv(work.lineTiles, panelTiles);
  Int first = frame.first;
  if (machine.hasTeams())
    first = min(first, work.lines * linePanels - 1);
  Int end = first + frame.count;

  auto grid = llvm::map_to_vector(tiling.outerKept,
                                  [&](unsigned loop) { return extents[loop]; });
  bool oneLine = grid.empty() || frame.count.is(1);
  Int firstLine = grid.empty() ? 0 : first / linePanels;
  Int numLines = oneLine ? 1 : ceilDiv(end, linePanels) - firstLine;
  forEachPoint(
      builder, grid, firstLine, numLines, [&](Int line, ArrayRef<Int> point) {
        lineNumber = line;
        for (auto [loop, index] : llvm::zip_equal(tiling.outerKept, point))
          indices[loop] = index;
        Int begin = max(first - line * linePanels, 0);
        Int count = oneLine ? frame.count
                            : min(end - line * linePanels, linePanels) - begin;
        if (linePanels.is(1))
          std::tie(begin, count) = std::pair(0, 1);
        builder.repeat(begin, count, [&](Int panel) {
          panelsLeftInLine = begin + count - 1 - panel;
          firstTile = panel * panelTiles;
          numTiles = single ? 1 : min(work.lineTiles - firstTile, panelTiles);
          body();
        });
      });
}

Steps Traversal::getSteps(Int first, Int limit, Int most) const {
  Int count = min(limit - first, most);
  return {first, count, max(min(wholeSteps - first, count), 0)};
}

/// Each run works out the next one's steps. The first one's are then the same
/// for every row, and a short row spends nothing on them.
void Traversal::forEachRun(Int first, Int count, const Counter *stop,
                           function_ref<void(Int, Steps)> body) {
  int64_t length = tiling.getRunSteps();
  bool oneSweep = tiling.outerSwept.empty();
  Int firstInSweep = oneSweep ? first : first % max(sweepRuns, 1);
  Steps steps = getSteps(firstInSweep * length, sweepSteps, length);
  if (oneSweep && count.is(1))
    return body(first, steps);

  Counter begin(builder, steps.first), size(builder, steps.count),
      whole(builder, steps.whole);
  auto grid = llvm::map_to_vector(tiling.outerSwept,
                                  [&](unsigned loop) { return extents[loop]; });
  grid.push_back(sweepRuns);
  forEachPoint(
      builder, grid, first, count,
      [&](Int run, ArrayRef<Int> point) {
        for (auto [loop, index] : llvm::zip_first(tiling.outerSwept, point))
          indices[loop] = index;
        body(run, {begin.get(), size.get(), whole.get()});
        builder.ifThen(!equal(run + 1, first + count), [&] {
          Int next = begin.get() + length;
          steps = getSteps(select(oneSweep || next < sweepSteps, next, 0),
                           sweepSteps, length);
          begin.set(steps.first);
          size.set(steps.count);
          whole.set(steps.whole);
        });
      },
      stop);
  for (unsigned loop : tiling.outerSwept)
    indices[loop] = 0;
}

void Traversal::forEachBurst(Steps run, function_ref<void(Steps)> body) {
  int64_t burst = tiling.schedule.getBurst();
  if (tiling.isStaged() || burst >= tiling.getRunSteps())
    return body(run);
  // The rows of a narrow panel lie close together, and make one stream.
  Int isNarrow = numTiles <= kNarrowPanelTiles;
  Int length = select(isNarrow, kNarrowPanelBurst, burst);
  Int bursts = select(isNarrow, ceilDiv(run.count, kNarrowPanelBurst),
                      ceilDiv(run.count, burst));
  builder.repeat(0, bursts, [&](Int number) {
    body(getSteps(run.first + number * length, run.first + run.count, length));
  });
}

} // namespace mlir::scanfold
