// All that the kernel emitter asks of a CPU or a GPU.

#ifndef SCANFOLD_CODEGEN_COMMON_MACHINE_H
#define SCANFOLD_CODEGEN_COMMON_MACHINE_H

#include "LoopNest.h"
#include "Widen.h"
#include "mlir/IR/BuiltinOps.h"
#include "scanfold/Codegen/Target.h"

namespace mlir::scanfold {

/// An `sfrt::Task` as one thread sees it, and the kernel's operand words.
struct Frame {
  Int phase, first, count, panelTiles, chunk, chunks, chunkRuns;
  Value partials, failure, workspace;
  Int span = 1, stream = 0;
  /// The threads that share a tile. Rank `r` takes part `r` of every step.
  Int teamSize = 1, teamRank = 0;
  /// i64 values.
  SmallVector<Value> operands;
};

/// What decides whether a store may bypass the cache.
struct StoreHints {
  /// Whether the stores before and after it fill its cache lines.
  bool hasNeighbours = true;
  /// Whether its lines are in the cache, or other stores will bring them there.
  Int isCached = 0;
};

class Machine {
public:
  /// Returns null, with an error at `op`, if there is no such target.
  static std::unique_ptr<Machine> create(StringRef target, Operation *op);
  virtual ~Machine() = default;

  virtual ScheduleAttr chooseSchedule(const LoopNest &nest) const = 0;

  /// Adds a kernel function to the module, and has `body` fill it. `body` must
  /// not go past the last tile; on a GPU, surplus threads repeat that one.
  virtual void
  emitFunction(ModuleOp module, Location loc, StringRef name,
               unsigned numOperands,
               function_ref<void(CodeBuilder &, const Frame &)> body) = 0;
  /// Emits `sfrt::Kernel::code`, in host code.
  virtual Value emitCodePointer(CodeBuilder &builder, StringRef name) = 0;

  /// Whether threads work in teams. Such threads have registers but no
  /// workspace, and must all take the same way through a sweep.
  virtual bool hasTeams() const = 0;
  /// Pairs off ever larger halves of the team. At each level, `isLater` says
  /// whether this thread's half has the higher ranks, and `exchange` gives the
  /// state of the thread in the same place in the other half.
  using Exchange = function_ref<State(const State &)>;
  virtual void
  forEachTeamLevel(CodeBuilder &builder,
                   function_ref<void(Value isLater, Exchange exchange)> level) {
  }

  /// The type of pointers to tensors.
  virtual Type getPointerType(MLIRContext *context) const = 0;
  /// The alignment that `load` and `store` need for a scalar or a vector.
  virtual unsigned getAlignment(Type type) const = 0;
  virtual void store(CodeBuilder &builder, Value value, Value pointer,
                     StoreHints hints) = 0;
  /// Access the first `count` lanes, which lie `stride` bytes apart, with any
  /// alignment. A load may read the bytes that follow them, up to `end`.
  virtual Value loadSome(CodeBuilder &builder, VectorType type, Value pointer,
                         Int stride, Int count, Value end) = 0;
  virtual void storeSome(CodeBuilder &builder, Value vector, Value pointer,
                         Int stride, Int count) = 0;
  /// Says that these bytes will be read soon, and with `isLongStream` all
  /// that follows them too.
  virtual void prefetch(CodeBuilder &builder, Value pointer, int64_t bytes,
                        Int isLongStream) {}
};

std::unique_ptr<Machine> createCpuMachine(const Target &target);
std::unique_ptr<Machine> createGpuMachine(const Target &target);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_MACHINE_H
