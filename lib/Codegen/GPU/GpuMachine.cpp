// A GPU of any vendor as a machine: a thread has one tile, and shares it with
// its team.

#include "../Common/Machine.h"
#include "Schedule.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "scanfold/Codegen/GpuImage.h"
#include "scanfold/Runtime/Kernel.h"

#include <cstddef>

namespace mlir::scanfold {

using sfrt::kWorkgroupSize;

/// Both vendors number these address spaces alike.
constexpr unsigned kGlobalSpace = 1, kWorkgroupSpace = 3;
constexpr unsigned kAmdPrivateSpace = 5;
/// The 32-bit words that each thread has in workgroup memory. A larger state
/// passes through them in turns.
constexpr int64_t kMailboxWords = 8;
constexpr StringLiteral kMailboxName = "mailboxes";

static SmallVector<Value> getElements(CodeBuilder &builder, Value value) {
  if (!getLanes(value))
    return {value};
  return llvm::map_to_vector(llvm::seq(getLanes(value)), [&](int64_t lane) {
    return builder.createOrFold<vector::ExtractOp>(value, lane);
  });
}

static void appendWords(CodeBuilder &builder, Value scalar,
                        SmallVectorImpl<Value> &words) {
  unsigned width = scalar.getType().getIntOrFloatBitWidth();
  Type word = builder.getI32Type();
  Value bits = builder.createOrFold<arith::BitcastOp>(
      builder.getIntegerType(width), scalar);
  if (width == 64)
    words.append(getElements(
        builder,
        LLVM::BitcastOp::create(builder, VectorType::get(2, word), bits)));
  else
    words.push_back(width == 32 ? bits
                                : arith::ExtUIOp::create(builder, word, bits));
}

/// The inverse of `appendWords`.
static Value takeScalar(CodeBuilder &builder, Type type,
                        ArrayRef<Value> &words) {
  unsigned width = type.getIntOrFloatBitWidth();
  Value bits = words.consume_front();
  if (width == 64)
    bits = vector::FromElementsOp::create(
        builder, VectorType::get(2, bits.getType()),
        ValueRange{bits, words.consume_front()});
  else if (width < 32)
    bits =
        arith::TruncIOp::create(builder, builder.getIntegerType(width), bits);
  return builder.createOrFold<LLVM::BitcastOp>(type, bits);
}

namespace {

class GpuMachine : public Machine {
public:
  explicit GpuMachine(Target target) : target(std::move(target)) {}

  ScheduleAttr chooseSchedule(const LoopNest &nest) const override {
    return chooseGpuSchedule(nest);
  }
  void
  emitFunction(ModuleOp module, Location loc, StringRef name,
               unsigned numOperands,
               function_ref<void(CodeBuilder &, const Frame &)> body) override;
  Value emitCodePointer(CodeBuilder &builder, StringRef) override {
    return LLVM::AddressOfOp::create(builder, image);
  }
  bool hasTeams() const override { return true; }
  void forEachTeamLevel(CodeBuilder &builder,
                        function_ref<void(Value, Exchange)> level) override;
  Type getPointerType(MLIRContext *context) const override {
    return LLVM::LLVMPointerType::get(context, kGlobalSpace);
  }
  unsigned getAlignment(Type type) const override;
  void store(CodeBuilder &builder, Value value, Value pointer,
             StoreHints) override {
    builder.store(value, pointer, getAlignment(value.getType()));
  }
  Value loadSome(CodeBuilder &builder, VectorType type, Value pointer,
                 Int stride, Int count, Value end) override;
  void storeSome(CodeBuilder &builder, Value vector, Value pointer, Int stride,
                 Int count) override;

private:
  void createModule(ModuleOp host, Location loc);
  Frame readFrame(CodeBuilder &builder, ValueRange arguments);
  State exchange(CodeBuilder &builder, const State &state, int64_t distance);
  void exchangeThroughMemory(CodeBuilder &builder, MutableArrayRef<Value> words,
                             int64_t distance);
  Int isWhole(CodeBuilder &builder, Type vector, Value pointer, Int stride,
              Int count) const;

  Target target;
  gpu::GPUModuleOp kernels;
  LLVM::GlobalOp image, mailboxes;
  /// In the current function: the thread's number in its workgroup, and the
  /// bits of that number that are its rank in its team.
  Int thread, rankBits;
};

} // namespace

void GpuMachine::createModule(ModuleOp host, Location loc) {
  auto builder = ImplicitLocOpBuilder::atBlockEnd(loc, host.getBody());
  image = LLVM::GlobalOp::create(builder, builder.getI8Type(),
                                 /*isConstant=*/true, LLVM::Linkage::External,
                                 kImageName, Attribute(), /*alignment=*/16);
  kernels = gpu::GPUModuleOp::create(builder, "scanfold.kernels");
  builder.setInsertionPointToStart(kernels.getBody());
  mailboxes = LLVM::GlobalOp::create(
      builder,
      LLVM::LLVMArrayType::get(builder.getI32Type(),
                               kMailboxWords * kWorkgroupSize),
      /*isConstant=*/false, LLVM::Linkage::Internal, kMailboxName, Attribute(),
      /*alignment=*/16, kWorkgroupSpace);
}

Frame GpuMachine::readFrame(CodeBuilder &builder, ValueRange arguments) {
  using sfrt::Task;
  auto number = [&](size_t offset) {
    return builder.wrap(arguments[offset / 8]);
  };
  auto pointer = [&](size_t offset) -> Value {
    return LLVM::IntToPtrOp::create(
        builder, getPointerType(builder.getContext()), arguments[offset / 8]);
  };
  // Written as a shift, so that LLVM turns divisions by it into shifts.
  auto powerOfTwo = [&](size_t offset) {
    Value exponent =
        math::CountTrailingZerosOp::create(builder, arguments[offset / 8]);
    return builder.wrap(
        arith::ShLIOp::create(builder, builder.getValue(1), exponent));
  };
  auto fromIndex = [&](Value index) {
    return builder.wrap(
        arith::IndexCastUIOp::create(builder, builder.getI64Type(), index));
  };
  Int team = powerOfTwo(offsetof(Task, team));
  Int columns = powerOfTwo(offsetof(Task, columns));
  thread = fromIndex(gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  rankBits = (team - 1) * columns;
  Int block = number(offsetof(Task, first)) +
              fromIndex(gpu::BlockIdOp::create(builder, gpu::Dimension::x));
  Int group = (block * kWorkgroupSize + thread) / columns;
  return {.phase = number(offsetof(Task, phase)),
          .first = group / team * columns + thread % columns,
          .count = 1,
          .panelTiles = 1,
          .chunk =
              number(offsetof(Task, chunk)) +
              fromIndex(gpu::BlockIdOp::create(builder, gpu::Dimension::y)),
          .chunks = number(offsetof(Task, chunks)),
          .chunkRuns = number(offsetof(Task, chunkRuns)),
          .partials = pointer(offsetof(Task, partials)),
          .failure = pointer(offsetof(Task, failure)),
          .teamSize = team,
          .teamRank = thread / columns % team,
          .operands = arguments.drop_front(sizeof(Task) / 8)};
}

void GpuMachine::emitFunction(
    ModuleOp module, Location loc, StringRef name, unsigned numOperands,
    function_ref<void(CodeBuilder &, const Frame &)> body) {
  if (!kernels)
    createModule(module, loc);
  auto atEnd = ImplicitLocOpBuilder::atBlockEnd(loc, kernels.getBody());
  SmallVector<Type> words(sizeof(sfrt::Task) / 8 + numOperands,
                          atEnd.getI64Type());
  auto function =
      gpu::GPUFuncOp::create(atEnd, name, atEnd.getFunctionType(words, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                    atEnd.getUnitAttr());
  function.setKnownBlockSize(ArrayRef<int32_t>{kWorkgroupSize, 1, 1});
  CodeBuilder builder(loc, &function.front(),
                      target.kind == Target::Kind::AMD ? kAmdPrivateSpace : 0);
  body(builder, readFrame(builder, function.getArguments()));
  gpu::ReturnOp::create(builder);
}

/// Word `w` of thread `t` is at `w * kWorkgroupSize + t`, so no two lanes of a
/// wavefront meet in a bank.
void GpuMachine::exchangeThroughMemory(CodeBuilder &builder,
                                       MutableArrayRef<Value> words,
                                       int64_t distance) {
  Value base = LLVM::AddressOfOp::create(builder, mailboxes);
  Int partner = builder.wrap(arith::XOrIOp::create(
      builder, builder.getValue(thread), builder.getValue(distance)));
  auto locate = [&](Int owner, size_t word) {
    return builder.offset(builder.offset(base, owner * 4),
                          int64_t(word) * kWorkgroupSize * 4);
  };
  for (size_t first = 0; first < words.size(); first += kMailboxWords) {
    auto turn = words.drop_front(first).take_front(kMailboxWords);
    for (auto [index, word] : llvm::enumerate(turn))
      builder.store(word, locate(thread, index), 4);
    gpu::BarrierOp::create(builder);
    for (auto [index, word] : llvm::enumerate(turn))
      word = builder.load(word.getType(), locate(partner, index), 4);
    gpu::BarrierOp::create(builder);
  }
}

State GpuMachine::exchange(CodeBuilder &builder, const State &state,
                           int64_t distance) {
  SmallVector<Value> words;
  for (const Pack &pack : state)
    for (Value value : pack)
      for (Value element : getElements(builder, value))
        appendWords(builder, element, words);

  if (distance >= target.waveSize)
    exchangeThroughMemory(builder, words, distance);
  else
    for (Value &word : words)
      word = gpu::ShuffleOp::create(builder, word, int32_t(distance),
                                    int32_t(target.waveSize),
                                    gpu::ShuffleMode::XOR)
                 .getShuffleResult();

  ArrayRef<Value> rest = words;
  return mapState(state, [&](Value old) -> Value {
    SmallVector<Value> elements(std::max<int64_t>(getLanes(old), 1));
    for (Value &element : elements)
      element = takeScalar(builder, getElementTypeOrSelf(old), rest);
    if (!getLanes(old))
      return elements.front();
    return vector::FromElementsOp::create(builder, old.getType(), elements);
  });
}

/// The whole launch agrees on which levels there are, so threads stay
/// converged.
void GpuMachine::forEachTeamLevel(CodeBuilder &builder,
                                  function_ref<void(Value, Exchange)> level) {
  for (int64_t distance = 1; distance < kWorkgroupSize; distance *= 2)
    builder.ifThen(rankBits & distance, [&] {
      level(builder.getCondition(thread & distance), [&](const State &state) {
        return exchange(builder, state, distance);
      });
    });
}

/// AMD's chips take any address, and NVIDIA's only a multiple of the size.
unsigned GpuMachine::getAlignment(Type type) const {
  if (target.kind == Target::Kind::AMD)
    return 1;
  auto vector = dyn_cast<VectorType>(type);
  int64_t bytes =
      getElementBytes(type) * (vector ? vector.getNumElements() : 1);
  return std::min<int64_t>(bytes & -bytes, 16);
}

/// Whether one wide access can take the place of one for each lane.
Int GpuMachine::isWhole(CodeBuilder &builder, Type vector, Value pointer,
                        Int stride, Int count) const {
  if (!stride.is(getElementBytes(vector)))
    return 0;
  Int address = builder.wrap(
      LLVM::PtrToIntOp::create(builder, builder.getI64Type(), pointer));
  return equal(count, cast<VectorType>(vector).getNumElements()) &&
         !(address & (getAlignment(vector) - 1));
}

Value GpuMachine::loadSome(CodeBuilder &builder, VectorType type, Value pointer,
                           Int stride, Int count, Value) {
  Value result = builder.allocate(type);
  builder.store(arith::ConstantOp::create(builder, builder.getZeroAttr(type)),
                result);
  auto loadWhole = [&] {
    builder.store(builder.load(type, pointer, getAlignment(type)), result);
  };
  // Lanes past the count read the last element again, which needs no branch.
  auto loadEach = [&] {
    Type element = type.getElementType();
    auto elements = llvm::map_to_vector(
        llvm::seq(type.getNumElements()), [&](int64_t lane) {
          Int index = lane ? min(count - 1, lane) : 0;
          return builder.load(element, builder.offset(pointer, index * stride),
                              getAlignment(element));
        });
    builder.store(vector::FromElementsOp::create(builder, type, elements),
                  result);
  };
  builder.ifThen(isWhole(builder, type, pointer, stride, count), loadWhole,
                 [&] { builder.ifThen(count, loadEach); });
  return builder.load(type, result);
}

void GpuMachine::storeSome(CodeBuilder &builder, Value vector, Value pointer,
                           Int stride, Int count) {
  auto storeEach = [&] {
    for (auto [lane, element] : llvm::enumerate(getElements(builder, vector)))
      builder.ifThen(count > int64_t(lane), [&] {
        store(builder, element, builder.offset(pointer, stride * int64_t(lane)),
              {});
      });
  };
  builder.ifThen(
      isWhole(builder, vector.getType(), pointer, stride, count),
      [&] { store(builder, vector, pointer, {}); }, storeEach);
}

std::unique_ptr<Machine> createGpuMachine(const Target &target) {
  return std::make_unique<GpuMachine>(target);
}

} // namespace mlir::scanfold
