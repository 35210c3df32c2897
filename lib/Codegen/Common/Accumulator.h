// What a fold or a prefix keeps while a row is swept, and the order in which it
// combines. That order depends on lengths and on the schedule alone.

#ifndef SCANFOLD_CODEGEN_COMMON_ACCUMULATOR_H
#define SCANFOLD_CODEGEN_COMMON_ACCUMULATOR_H

#include "Cell.h"
#include "Operands.h"
#include "SerialLanes.h"
#include "Traversal.h"
#include "Winner.h"

namespace mlir::scanfold {

/// What the accumulators of one kernel share.
struct Scope {
  CodeBuilder &builder;
  Machine &machine;
  const Tiling &tiling;
  const Frame &frame;
  Operands &operands;
  const Traversal &traversal;
  Widener widener;
  Workspace workspace;
  /// What has been handed out of each chunk's partials.
  int64_t partialBytes = 0;
};

/// A cell for each tile of a panel.
class TileCells {
public:
  /// There are `depth` of them for each tile.
  TileCells(Scope &scope, const StateShape &shape, int64_t depth = 1);
  Cell at(Int level = 0) const;

private:
  Scope *scope;
  StateShape shape;
  std::optional<Cell> variable;
  Value memory;
};

class Accumulator {
protected:
  Accumulator(Scope &scope, Operation *op, bool keepsLanes);

  State combine(const State &earlier, const State &later) const;
  State step(const State &earlier, const State &later) const;
  auto combiner() const { return std::bind_front(&Accumulator::combine, this); }
  auto stepper() const { return std::bind_front(&Accumulator::step, this); }
  /// The inputs, with the identity in lanes that are not `live`.
  State getElements(Value live) const;
  /// The lanes that an unrolled or staged row is combined as if it had.
  int64_t getListLanes() const;
  /// Combines the states of a team's threads, in order, for all of them.
  State reduceTeam(const State &state) const;
  Cell getPartial(Int chunk) const;

  Scope &scope;
  CodeBuilder &builder;
  const Tiling &tiling;
  Operation *op;
  State identity;
  StateShape shape;
  bool mayStep;
  /// A team's threads drop their lanes before they exchange states.
  StateShape partialShape;
  /// Set if a staged row must combine as if it were swept along its length.
  std::optional<SerialLanes> serial;

private:
  int64_t partialOffset;
};

/// Steps through each run, then merges runs pairwise, as a binary counter
/// carries. Chunks are subtrees, so splitting a row changes nothing.
class Fold : Accumulator {
public:
  Fold(Scope &scope, FoldOp op);

  void start();
  /// A burst of steps keeps its state in registers.
  void enterBurst();
  void addStep(Int stepInRun, Value live);
  void leaveBurst(const Point &startOfRun);
  /// Takes a chunk's partial state, if there is one, in place of a run.
  void takePartial(Int chunk);
  /// Whether the fold is a logical `or` or `and`, which one element can decide.
  bool canSettle() const;
  /// Whether this run has decided it.
  Int isSettled();
  void endRun(Int earlierRuns, Int isLast);
  /// Leaves a partial state if `isPartial`, and otherwise the result.
  void finish(Int isPartial);
  void bindResults();

private:
  void addSerially(Int index, const State &element);

  bool commutative;
  std::optional<Winner> winner;
  Cell hot, burst;
  TileCells run, stack, result;
};

/// Adds nested carries to each step's own prefixes. A carry takes in the one
/// below it by the very addition that gave the last prefix, so sums never dip.
class Prefix : Accumulator {
public:
  Prefix(Scope &scope, PrefixOp op);

  /// With `afterEarlierChunks`, starts from their totals.
  void start(bool afterEarlierChunks);
  void enterBurst();
  /// Binds the op's results, unless `totalOnly`.
  void addStep(Int position, Value live, bool totalOnly);
  void leaveBurst() { carries.front().at().set(hot.front().get()); }
  /// Call between run number `run` and the next.
  void endRun(Int run);
  void storeTotal();

private:
  State addOuterCarries(State state) const;
  State scanCopies(const State &elements);
  State scanSerially(Int index, const State &element);
  void flush(size_t level);

  bool exclusive;
  /// Innermost first.
  std::vector<TileCells> carries;
  std::vector<Cell> hot;
  /// The last prefix that `serial` gave.
  Cell previous;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_ACCUMULATOR_H
