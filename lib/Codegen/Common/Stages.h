// Divides a kernel's body into the sweeps that compute it.

#ifndef SCANFOLD_CODEGEN_COMMON_STAGES_H
#define SCANFOLD_CODEGEN_COMMON_STAGES_H

#include "scanfold/Dialect/KernelOps.h"

namespace mlir::scanfold {

/// What must be computed, in order, to obtain some values.
struct Slice {
  SmallVector<BlockArgument> loads;
  SmallVector<Operation *> ops;
};

/// One pass over a row.
struct Sweep {
  /// Work that is the same for the whole row, and work for each element. Folds
  /// in `perRow` are results of earlier sweeps.
  Slice perRow, perElement;
  /// The folds that it computes, and the results that it stores.
  SmallVector<FoldOp> folds;
  SmallVector<unsigned> stores;
  /// If not empty, the sweep runs only when rows are split, and its only job is
  /// to total these prefixes over each chunk.
  SmallVector<PrefixOp> totals;
  /// Whether it leaves the parked value, or takes it up.
  bool parks = false, unparks = false;

  /// Whether its folds are all that it leaves behind.
  bool onlyFolds() const {
    return stores.empty() && !parks &&
           llvm::none_of(perElement.ops, llvm::IsaPred<RequireOp>);
  }
};

class Stages {
public:
  /// With `mayPark`, a costly value that two sweeps need waits in the memory of
  /// a result instead of being computed twice.
  Stages(KernelOp kernel, bool mayPark);

  /// Checks that code can be generated for the body.
  LogicalResult verify() const;

  /// What depends on no tensor.
  Slice uniform;
  std::vector<Sweep> sweeps;
  /// What is stored or checked once for each row, after the sweeps.
  Slice epilogue;
  SmallVector<unsigned> rowStores;

  Value parked;
  unsigned parkedIn = 0;

  bool hasEpilogue() const {
    return !rowStores.empty() || !epilogue.ops.empty();
  }
  Value getStored(unsigned result) const;

private:
  enum class Varies : uint8_t { Never, PerRow, PerElement };
  struct Place {
    Varies varies = Varies::Never;
    /// The first sweep that can compute it.
    unsigned stage = 0;
    /// The longest chain of prefixes of this stage that leads to it.
    unsigned depth = 0;
  };

  Place getPlace(Value value) const;
  Place joinPlaces(ValueRange values) const;
  Place classify(Operation *op) const;
  void fill(Sweep &sweep) const;
  void collect(ArrayRef<Value> values, ArrayRef<Operation *> ops, Value stop,
               Slice &perRow, Slice &perElement) const;
  void addSweeps(unsigned stage);
  void choosePark();

  KernelOp kernel;
  DenseMap<Operation *, Place> places;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_STAGES_H
