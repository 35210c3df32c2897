// Keeps an arg-reduction's index out of its inner loop.

#include "Winner.h"

#include "Strides.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::scanfold {

std::optional<Winner> Winner::find(FoldOp fold) {
  Block &step = fold.getStep().front();
  for (auto [component, input] : llvm::enumerate(fold.getInputs())) {
    auto cast = input.getDefiningOp<arith::IndexCastOp>();
    auto index = cast ? cast.getIn().getDefiningOp<IndexOp>() : nullptr;
    auto choice = step.getTerminator()
                      ->getOperand(component)
                      .getDefiningOp<arith::SelectOp>();
    auto isOnlyChosen = [&](unsigned number) {
      Value argument = step.getArgument(number);
      return argument.hasOneUse() && *argument.user_begin() == choice;
    };
    if (!index || !input.getType().isInteger(64) || !choice ||
        !choice->hasOneUse() || !isOnlyChosen(component) ||
        !isOnlyChosen(fold.getNumResults() + component))
      continue;
    int64_t bytes = 1;
    for (auto [other, type] : llvm::enumerate(fold.getResultTypes()))
      if (other != component)
        bytes = std::max(bytes, getElementBytes(type));
    if (bytes < 8)
      return Winner{unsigned(component), index,
                    IntegerType::get(fold.getContext(), 8 * bytes)};
  }
  return std::nullopt;
}

Pack Winner::getNumber(CodeBuilder &builder, Int step) const {
  return {builder.createOrFold<arith::TruncIOp>(numberType,
                                                builder.getValue(step))};
}

Pack Winner::getIndices(CodeBuilder &builder, const Pack &numbers,
                        const Pack &first, Int stride,
                        const Pack &before) const {
  Pack indices;
  for (auto [copy, narrow] : llvm::enumerate(numbers)) {
    int64_t lanes = getLanes(narrow);
    Value start = builder.broadcast(getCopy(first, copy), lanes);

    Value number = arith::ExtSIOp::create(builder, start.getType(), narrow);
    Value distance = arith::MulIOp::create(
        builder, number, builder.broadcast(builder.getValue(stride), lanes));
    Value won = arith::AddIOp::create(builder, start, distance);
    Value isNone =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, number,
                              builder.broadcast(builder.getValue(0), lanes));
    indices.push_back(
        arith::SelectOp::create(builder, isNone, getCopy(before, copy), won));
  }
  return indices;
}

} // namespace mlir::scanfold
