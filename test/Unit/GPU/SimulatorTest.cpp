// The simulator must catch the faults that it is there for.

#include "JIT/Simulator/Simulator.h"
#include "JIT/GpuDevice.h"
#include "JIT/Programs.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <numeric>

using namespace mlir::scanfold;
namespace Intrinsic = llvm::Intrinsic;

namespace {

/// Is given each call of one intrinsic, and that call's number.
using Fault = std::function<void(llvm::IntrinsicInst &, size_t)>;

struct FaultySimulator : Simulator {
  FaultySimulator(const char *chip, Intrinsic::ID id, Fault fault)
      : Simulator(chip), id(id), fault(std::move(fault)) {}

  void tamper(llvm::Function &kernel) override {
    std::vector<llvm::IntrinsicInst *> calls;
    for (llvm::Instruction &instruction : llvm::instructions(kernel))
      if (auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
        if (call->getIntrinsicID() == id)
          calls.push_back(call);
    ASSERT_FALSE(calls.empty());
    for (auto [number, call] : llvm::enumerate(calls))
      fault(*call, number);
  }

  Intrinsic::ID id;
  Fault fault;
};

/// Scans a row that takes a whole workgroup. Returns "right", "wrong" or the
/// error.
std::string scanWith(const char *chip, Intrinsic::ID id, Fault fault) {
  std::unique_ptr<Device> device = cantFail(createGpuDevice(
      std::make_unique<FaultySimulator>(chip, id, std::move(fault)),
      Device::Memory::Host));
  Numbers x(8192), y(x.size()), expected(x.size());
  std::iota(x.begin(), x.end(), 1);
  std::partial_sum(x.begin(), x.end(), expected.begin());
  View input(x), output(y);
  Result result = output.out();
  if (llvm::Error error =
          parseCumsum(0)->call(input.in(), result, {device.get()}))
    return explain(std::move(error));
  return y == expected ? "right" : "wrong";
}

TEST(Simulator, CatchesARemovedBarrier) {
  Intrinsic::ID barrier = Intrinsic::amdgcn_s_barrier;
  for (const char *chip : {"gfx942", "gfx1201"}) {
    EXPECT_EQ(scanWith(chip, barrier, [](auto &, size_t) {}), "right");
    // Barriers come in pairs: after the writes, and after the reads.
    for (size_t half : {0, 1}) {
      auto remove = [&](llvm::IntrinsicInst &call, size_t number) {
        if (number % 2 == half)
          call.eraseFromParent();
      };
      EXPECT_EQ(scanWith(chip, barrier, remove), "wrong") << chip << half;
    }
  }
}

TEST(Simulator, CatchesThreadsThatDiverge) {
  auto onlyBelow = [](unsigned threads) {
    return [=](llvm::IntrinsicInst &call, size_t) {
      llvm::IRBuilder<> builder(&call);
      llvm::Value *isBelow = builder.CreateICmpULT(
          builder.CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {}),
          builder.getInt32(threads));
      call.moveBefore(llvm::SplitBlockAndInsertIfThen(isBelow, &call, false)
                          ->getIterator());
    };
  };
  EXPECT_CONTAINS(
      scanWith("gfx942", Intrinsic::amdgcn_s_barrier, onlyBelow(255)),
      "diverged");
  EXPECT_CONTAINS(
      scanWith("gfx942", Intrinsic::amdgcn_s_barrier, onlyBelow(64)),
      "not at the same barrier");
}

TEST(Simulator, RefusesWhatItDoesNotModel) {
  auto maskRows = [](llvm::IntrinsicInst &call, size_t) {
    call.setArgOperand(3, llvm::ConstantInt::get(call.getType(), 1));
  };
  EXPECT_CONTAINS(scanWith("gfx1100", Intrinsic::amdgcn_update_dpp, maskRows),
                  "no model of this use of llvm.amdgcn.update.dpp");
}

TEST(Cuda, RefusesElementsThatAreNotAligned) {
  auto device = cantFail(createGpuDevice(std::make_unique<Simulator>("sm_90"),
                                         Device::Memory::Cuda));
  Numbers x(4), y(2);
  View input(x.data(), 2), output(y);
  input.stride = 12;
  Result result = output.out();
  EXPECT_CONTAINS(
      explain(parseCumsum(0)->call(input.in(), result, {device.get()})),
      "aligned");
}

} // namespace
