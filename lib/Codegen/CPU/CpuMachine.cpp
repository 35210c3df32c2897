// The CPU as a machine: one thread has a whole task, and no team.

#include "../Common/Lookahead.h"
#include "../Common/Machine.h"
#include "Schedule.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "scanfold/Runtime/Kernel.h"

#include <cstddef>

namespace mlir::scanfold {

constexpr int64_t kCacheLineBytes = 64, kStripeBytes = 256, kPageBytes = 4096;

static int64_t getBytes(Type vector) {
  return cast<VectorType>(vector).getNumElements() * getElementBytes(vector);
}

static Int getAddress(CodeBuilder &builder, Value pointer) {
  return builder.wrap(
      LLVM::PtrToIntOp::create(builder, builder.getI64Type(), pointer));
}

/// Copies `count` elements of a vector's type between two strided places.
static void copyElements(CodeBuilder &builder, Type vector, Int count,
                         Value from, Int fromStride, Value to, Int toStride) {
  int64_t bytes = getElementBytes(vector);
  if (fromStride.is(bytes) && toStride.is(bytes))
    return builder.copy(from, to, count * bytes);
  builder.repeat(0, count, [&](Int lane) {
    Value element = builder.load(getElementTypeOrSelf(vector),
                                 builder.offset(from, lane * fromStride), 1);
    builder.store(element, builder.offset(to, lane * toStride), 1);
  });
}

/// Stores the first `count` lanes, which are not all, with one store for each
/// bit of `count`. All rows take the same branches.
static void storeByHalves(CodeBuilder &builder, Value vector, Value pointer,
                          Int count) {
  int64_t lanes = getLanes(vector), bytes = getElementBytes(vector.getType());
  for (int64_t half = lanes / 2; half; half /= 2) {
    Value lower = builder.shuffle(vector, vector, half, std::identity());
    Value upper = builder.shuffle(vector, vector, half,
                                  [&](int64_t lane) { return half + lane; });
    Value rest = builder.allocate(lower.getType());
    builder.store(lower, rest);
    builder.ifThen(count & half, [&] {
      builder.store(
          lower, builder.offset(pointer, (count & (lanes - 2 * half)) * bytes),
          1);
      builder.store(upper, rest);
    });
    vector = builder.load(lower.getType(), rest);
  }
}

namespace {

class CpuMachine : public Machine {
public:
  explicit CpuMachine(Target target) : target(std::move(target)) {}

  ScheduleAttr chooseSchedule(const LoopNest &nest) const override {
    return chooseCpuSchedule(nest, target);
  }
  void
  emitFunction(ModuleOp module, Location loc, StringRef name,
               unsigned numOperands,
               function_ref<void(CodeBuilder &, const Frame &)> body) override;
  Value emitCodePointer(CodeBuilder &builder, StringRef name) override {
    return LLVM::AddressOfOp::create(
        builder, getPointerType(builder.getContext()), name);
  }
  bool hasTeams() const override { return false; }
  Type getPointerType(MLIRContext *context) const override {
    return LLVM::LLVMPointerType::get(context);
  }
  unsigned getAlignment(Type) const override { return 1; }
  void store(CodeBuilder &builder, Value value, Value pointer,
             StoreHints hints) override;
  Value loadSome(CodeBuilder &builder, VectorType type, Value pointer,
                 Int stride, Int count, Value end) override;
  void storeSome(CodeBuilder &builder, Value vector, Value pointer, Int stride,
                 Int count) override;
  void prefetch(CodeBuilder &builder, Value pointer, int64_t bytes,
                Int isLongStream) override;

private:
  static bool canMask(unsigned narrowest, Type vector, Int stride) {
    int64_t bytes = getElementBytes(vector);
    return narrowest && bytes >= narrowest && stride.is(bytes);
  }

  LLVM::GlobalOp getStripeTable(CodeBuilder &builder);

  Target target;
  LLVM::GlobalOp stripeTable;
  LLVM::LLVMFuncOp function;
  /// The current function's `Task::stream`.
  Int stream;
};

} // namespace

void CpuMachine::emitFunction(
    ModuleOp module, Location loc, StringRef name, unsigned numOperands,
    function_ref<void(CodeBuilder &, const Frame &)> body) {
  auto atEnd = OpBuilder::atBlockEnd(module.getBody());
  Type pointer = getPointerType(module.getContext());
  function = LLVM::LLVMFuncOp::create(
      atEnd, loc, name,
      LLVM::LLVMFunctionType::get(atEnd.getType<LLVM::LLVMVoidType>(),
                                  {pointer, pointer}),
      LLVM::Linkage::Internal);
  function.setNoUnwind(true);
  CodeBuilder builder(loc, function.addEntryBlock(atEnd));

  auto field = [&](int64_t offset, Type type) {
    return builder.load(type, builder.offset(function.getArgument(0), offset));
  };
  auto number = [&](int64_t offset) {
    return builder.wrap(field(offset, builder.getI64Type()));
  };
  using sfrt::Task;
  Frame frame{.phase = number(offsetof(Task, phase)),
              .first = number(offsetof(Task, first)),
              .count = number(offsetof(Task, count)),
              .panelTiles = number(offsetof(Task, panelTiles)),
              .chunk = number(offsetof(Task, chunk)),
              .chunks = number(offsetof(Task, chunks)),
              .chunkRuns = number(offsetof(Task, chunkRuns)),
              .partials = field(offsetof(Task, partials), pointer),
              .failure = field(offsetof(Task, failure), pointer),
              .workspace = field(offsetof(Task, workspace), pointer),
              .span = number(offsetof(Task, span)),
              .stream = number(offsetof(Task, stream))};
  stream = frame.stream;
  for (int64_t index : llvm::seq<int64_t>(numOperands))
    frame.operands.push_back(
        builder.load(builder.getI64Type(),
                     builder.offset(function.getArgument(1), index * 8)));
  body(builder, frame);
  LLVM::ReturnOp::create(builder, ValueRange());
}

/// A streaming store does not read the line that it overwrites, but it must be
/// aligned, and it is slow unless the whole line follows at once.
void CpuMachine::store(CodeBuilder &builder, Value value, Value pointer,
                       StoreHints hints) {
  int64_t bytes = getBytes(value.getType());
  int64_t alignment =
      std::min(bytes & -bytes, hints.hasNeighbours ? int64_t(target.vectorBytes)
                                                   : kCacheLineBytes);
  bool mayStream = alignment >= (hints.hasNeighbours ? 16 : kCacheLineBytes);
  builder.ifThen(
      mayStream && stream && !hints.isCached &&
          !(getAddress(builder, pointer) & (alignment - 1)),
      [&] {
        LLVM::StoreOp::create(builder, value, pointer, alignment,
                              /*isVolatile=*/false, /*isNonTemporal=*/true);
      },
      [&] {
        builder.store(value, pointer, 1);
        if (hints.hasNeighbours)
          prefetch(builder, builder.offset(pointer, kNearBytes), bytes, 0);
      });
}

Value CpuMachine::loadSome(CodeBuilder &builder, VectorType type, Value pointer,
                           Int stride, Int count, Value end) {
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  if (canMask(target.maskedLoadBytes, type, stride))
    return LLVM::MaskedLoadOp::create(
        builder, type, pointer, builder.getMask(count, type.getNumElements()),
        zero, /*alignment=*/1);

  // Only the tensor's last few elements have no whole vector after them.
  Value source = builder.allocate(pointer.getType());
  builder.store(pointer, source);
  Int fits =
      stride.is(getElementBytes(type)) &&
      getAddress(builder, pointer) + getBytes(type) <= getAddress(builder, end);
  builder.ifThen(!fits, [&] {
    Value buffer = builder.allocate(type);
    builder.store(zero, buffer);
    copyElements(builder, type, count, pointer, stride, buffer,
                 getElementBytes(type));
    builder.store(buffer, source);
  });
  return builder.load(type, builder.load(pointer.getType(), source), 1);
}

void CpuMachine::storeSome(CodeBuilder &builder, Value vector, Value pointer,
                           Int stride, Int count) {
  Type type = vector.getType();
  if (canMask(target.maskedStoreBytes, type, stride)) {
    LLVM::MaskedStoreOp::create(builder, vector, pointer,
                                builder.getMask(count, getLanes(vector)),
                                /*alignment=*/1);
    return;
  }
  if (stride.is(getElementBytes(type)) && llvm::isPowerOf2_64(getLanes(vector)))
    return storeByHalves(builder, vector, pointer, count);
  Value buffer = builder.allocate(type);
  builder.store(vector, buffer);
  copyElements(builder, type, count, buffer, getElementBytes(type), pointer,
               stride);
}

/// For each stripe of a window of pages, the distance to a stripe of the next
/// window, such that consecutive stripes go to its pages in turn.
LLVM::GlobalOp CpuMachine::getStripeTable(CodeBuilder &builder) {
  if (stripeTable)
    return stripeTable;
  int64_t pages = target.streamPages;
  auto distances = llvm::map_to_vector(
      llvm::seq(pages * kPageBytes / kStripeBytes), [&](int64_t stripe) {
        return int32_t(stripe % pages * kPageBytes +
                       (stripe / pages - stripe) * kStripeBytes);
      });
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(function);
  return stripeTable = LLVM::GlobalOp::create(
             builder,
             LLVM::LLVMArrayType::get(builder.getI32Type(), distances.size()),
             /*isConstant=*/true, LLVM::Linkage::Private,
             (function.getName() + ".stripes").str(),
             builder.getI32TensorAttr(distances));
}

void CpuMachine::prefetch(CodeBuilder &builder, Value pointer, int64_t bytes,
                          Int isLongStream) {
  bool mayStripe = target.streamPages > 1 && !isLongStream.is(0);
  int64_t window = target.streamPages * kPageBytes;
  if (mayStripe)
    pointer = builder.offset(pointer, select(isLongStream, window, 0));
  // Lines that move together must not straddle stripes in ever new ways.
  int64_t together = std::clamp(bytes & -bytes, kCacheLineBytes, kStripeBytes);
  Int distance = 0;
  for (int64_t offset = 0; offset < bytes; offset += kCacheLineBytes) {
    if (mayStripe && offset % together == 0) {
      Int stripe = (getAddress(builder, pointer) + offset) / kStripeBytes &
                   select(isLongStream, window / kStripeBytes - 1, 0);
      Value table = LLVM::AddressOfOp::create(builder, getStripeTable(builder));
      distance = builder.wrap(arith::ExtSIOp::create(
          builder, builder.getI64Type(),
          builder.load(builder.getI32Type(), builder.offset(table, stripe * 4),
                       4)));
    }
    LLVM::Prefetch::create(builder, builder.offset(pointer, distance + offset),
                           /*rw=*/0u, /*hint=*/3u, /*cache=*/1u);
  }
}

std::unique_ptr<Machine> createCpuMachine(const Target &target) {
  return std::make_unique<CpuMachine>(target);
}

} // namespace mlir::scanfold
