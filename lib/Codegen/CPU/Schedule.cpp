// Chooses how a kernel maps to a CPU's vectors. The numbers that divide work
// among threads are in Runtime/Launch.cpp.

#include "Schedule.h"

#include "../Common/LaneBytes.h"

namespace mlir::scanfold {

/// Independent registers of accumulators, to hide the latency of an addition.
constexpr int64_t kAccumulators = 4;
/// More lanes would leave short rows mostly padding.
constexpr int64_t kMaxLanes = 64;
/// Floats are slow to merge at a row's end, and more gain nothing on the way.
constexpr int64_t kMaxFloatStateBytes = 512;

/// Rows that a panel reads side by side: enough to make loading and storing the
/// accumulators cheap, few enough for the prefetcher and for one cache set.
constexpr int64_t kBurstAcrossRows = 4;
/// A panel's accumulators stay in the first-level cache or close to it.
constexpr int64_t kPanelStateBytes = 32 << 10;
/// A kept loop of this many bytes is a useful vector by itself.
constexpr int64_t kUsefulVectorBytes = 16;
/// A block of a transpose: a cache line of each of as many rows as a cache set
/// holds.
constexpr int64_t kTransposeBurst = 16, kTransposeLanes = 8;
/// Longer rows take LLVM hundreds of milliseconds to unroll, and gain nothing
/// over staged ones.
constexpr int64_t kWorthUnrolling = 8;

static auto getMonoids(KernelOp kernel) {
  return llvm::make_filter_range(llvm::make_pointer_range(kernel.getOps()),
                                 llvm::IsaPred<FoldOp, PrefixOp>);
}

static bool rounds(KernelOp kernel) {
  return !llvm::all_of(getMonoids(kernel), isExact);
}

static bool hasBoolState(KernelOp kernel) {
  return llvm::any_of(getMonoids(kernel), [](Operation *op) {
    return llvm::is_contained(op->getResultTypes(),
                              IntegerType::get(op->getContext(), 1));
  });
}

/// Whether the swept ones among these loops are known to take few steps.
static bool hasFewSteps(ArrayRef<Loop> loops) {
  double steps = 1;
  for (const Loop &loop : loops)
    if (loop.swept)
      steps *= double(loop.size);
  return steps > 0 && steps <= kShortAxes;
}

/// As many lanes as keep the states in half of the registers, but never so few
/// that a 32-bit tensor would not fill one.
static int64_t chooseLanes(KernelOp kernel, const LaneBytes &bytes,
                           const Target &target) {
  int64_t vector = target.vectorBytes;
  int64_t lanes = kAccumulators * vector / bytes.widest;
  int64_t room = target.vectorRegisters / 2 * vector;
  if (rounds(kernel))
    room = std::min(room, kMaxFloatStateBytes);
  if (bytes.state)
    lanes = std::min(lanes, room / bytes.state);
  lanes = std::max(lanes, vector / std::max<int64_t>(bytes.narrowest, 4));
  // Bools with more lanes than a register has bytes fall apart into scalars.
  return std::min(floorToPowerOfTwo(lanes),
                  hasBoolState(kernel) ? vector : kMaxLanes);
}

/// The loop just outside a brief block, if staging that is faster.
static std::optional<int64_t> chooseStagedLoop(const LoopNest &nest,
                                               const LaneBytes &bytes) {
  bool isLastAxis = nest.getLoops().back().swept;
  int64_t loop = std::ssize(nest.getLoops()) - (isLastAxis ? 2 : 3);
  if (loop < 0 || !nest.canStage(loop))
    return std::nullopt;
  if (!isLastAxis)
    return loop;
  // A row that rounds must imitate lanes, which about doubles its work, and
  // 8-byte elements are the slowest to transpose.
  bool isCheap = bytes.narrowest < 8 && !rounds(nest.getKernel());
  int64_t length = nest.getBoundInside(loop);
  if (length <= kWorthUnrolling || (length > kBriefAxes / 2 && !isCheap))
    return std::nullopt;
  return loop;
}

ScheduleAttr chooseCpuSchedule(const LoopNest &nest, const Target &target) {
  KernelOp kernel = nest.getKernel();
  LaneBytes bytes(kernel);
  ArrayRef<Loop> loops = nest.getLoops();
  const Loop &inner = loops.back();
  int64_t vectorLoop = std::ssize(loops) - 1;
  int64_t lanes = chooseLanes(kernel, bytes, target), unrolled = 1,
          rowLanes = 1;

  if (std::optional<int64_t> loop = chooseStagedLoop(nest, bytes))
    return ScheduleAttr::get(kernel.getContext(), *loop, lanes, /*unrolled=*/1,
                             /*burst=*/64, /*panel=*/1,
                             /*row_lanes=*/inner.swept ? lanes : 1,
                             /*staged=*/true);

  // A short innermost loop would leave lanes empty, so vectors follow the next.
  bool isShort = inner.size && (inner.swept ? inner.size <= kShortAxes
                                            : inner.size * bytes.narrowest <
                                                  kUsefulVectorBytes);
  // That gains nothing if the next is a short sweep.
  bool isNextShort = loops.size() > 1 && loops.end()[-2].swept &&
                     loops.end()[-2].size && loops.end()[-2].size <= kShortAxes;
  if (isShort && nest.canUnroll() && (inner.swept || !isNextShort)) {
    if (inner.swept && nest.countSwept() == 1)
      rowLanes = lanes;
    --vectorLoop;
    unrolled = inner.size;
    // The copies already are independent work, so each takes one register. LLVM
    // shuffles bytes well only in groups of 16.
    lanes = std::max<int64_t>(16 / bytes.narrowest,
                              target.vectorBytes /
                                  std::max<int64_t>(bytes.narrowest, 4));
    lanes = floorToPowerOfTwo(lanes);
  }

  int64_t burst = 64, panel = 1;
  const Loop &vectorized = loops[vectorLoop];
  if (!vectorized.swept) {
    if (vectorized.size)
      lanes =
          std::min(lanes, int64_t(llvm::bit_ceil<uint64_t>(vectorized.size)));
    // A few rows can be read side by side with their states in registers.
    if (!hasFewSteps(loops.take_front(vectorLoop)) &&
        (!vectorized.size || vectorized.size > lanes)) {
      // Accumulators much wider than the elements need more rows to pay for
      // them.
      burst = kBurstAcrossRows * (bytes.state > 2 * bytes.narrowest ? 2 : 1);
      if (!bytes.state) {
        burst = kTransposeBurst;
        lanes = std::min(lanes, kTransposeLanes);
      }
      int64_t tileBytes = lanes * (inner.swept ? 1 : unrolled) *
                          std::max(bytes.state, bytes.widest);
      panel = std::clamp<int64_t>(kPanelStateBytes / tileBytes, 2, 4096);
    }
  }
  return ScheduleAttr::get(kernel.getContext(), vectorLoop, lanes, unrolled,
                           burst, panel, rowLanes, /*staged=*/false);
}

} // namespace mlir::scanfold
