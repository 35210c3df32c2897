// Lowers butterfly shuffles to AMD's lane exchanges. To reach lane ^ distance:
//
//   distance   Basic                        Swaps              Xmask
//   1, 2       quad_perm                    quad_perm          row_xmask
//   4          row_half_mirror, quad_perm   the same           row_xmask
//   8          row_ror:8                    the same           row_xmask
//   16         ds_swizzle                   v_permlane16_swap  v_permlanex16
//   32         ds_bpermute                  v_permlane32_swap

#include "ShuffleToDpp.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/IR/Matchers.h"

namespace mlir::scanfold {

/// Values of a DPP control word.
constexpr uint32_t kRowRotateRight = 0x120, kRowHalfMirror = 0x141,
                   kRowXmask = 0x160;
/// The lanes that DPP can reach.
constexpr uint32_t kRowLanes = 16;

static uint32_t getQuadPerm(uint32_t distance) {
  uint32_t control = 0;
  for (uint32_t lane : llvm::seq(4u))
    control |= (lane ^ distance) << (2 * lane);
  return control;
}

/// Returns null if there is no better way than the general one.
static Value exchange(ImplicitLocOpBuilder &builder, Value word,
                      uint32_t distance, Target::Exchange kind) {
  Type type = word.getType();
  auto constant = [&](uint32_t value) -> Value {
    return LLVM::ConstantOp::create(builder, type, int32_t(value));
  };
  auto dpp = [&](Value source, uint32_t control) -> Value {
    return ROCDL::DPPUpdateOp::create(
        builder, type, LLVM::PoisonOp::create(builder, type), source, control,
        /*rowMask=*/0xf, /*bankMask=*/0xf, /*boundCtrl=*/true);
  };

  if (kind == Target::Exchange::Xmask) {
    if (distance < kRowLanes)
      return dpp(word, kRowXmask | distance);
    return ROCDL::PermlaneX16Op::create(
        builder, type, word, word, constant(0x76543210), constant(0xfedcba98),
        /*fi=*/false, /*boundControl=*/false);
  }
  if (distance < 4)
    return dpp(word, getQuadPerm(distance));
  if (distance == 4) // The mirror is lane ^ 7.
    return dpp(dpp(word, kRowHalfMirror), getQuadPerm(3));
  if (distance == 8)
    return dpp(word, kRowRotateRight | 8);

  if (kind == Target::Exchange::Swaps) {
    Type pair =
        LLVM::LLVMStructType::getLiteral(builder.getContext(), {type, type});
    Value both = distance == 16 ? Value(ROCDL::Permlane16SwapOp::create(
                                      builder, pair, word, word, false, false))
                                : ROCDL::Permlane32SwapOp::create(
                                      builder, pair, word, word, false, false);
    // One of the two is the lane's own word, which cancels.
    for (int64_t index : {0, 1})
      word = LLVM::XOrOp::create(
          builder, word, LLVM::ExtractValueOp::create(builder, both, index));
    return word;
  }
  if (distance ==
      16) // From the top, the masks to XOR, OR and AND the lane with.
    return ROCDL::DsSwizzleOp::create(builder, type, word,
                                      constant(distance << 10 | 0x1f));
  return nullptr;
}

void convertShufflesToDpp(gpu::GPUModuleOp module, const Target &target) {
  module.walk([&](gpu::ShuffleOp op) {
    APInt distance, width;
    if (op.getMode() != gpu::ShuffleMode::XOR ||
        !op.getValue().getType().isInteger(32) || !op.getValid().use_empty() ||
        !matchPattern(op.getOffset(), m_ConstantInt(&distance)) ||
        !matchPattern(op.getWidth(), m_ConstantInt(&width)) ||
        width != target.waveSize || !distance.isPowerOf2() ||
        distance.uge(width))
      return;
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    if (Value word = exchange(builder, op.getValue(), distance.getZExtValue(),
                              target.exchange)) {
      op.getShuffleResult().replaceAllUsesWith(word);
      op.erase();
    }
  });
}

} // namespace mlir::scanfold
