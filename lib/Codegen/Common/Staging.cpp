// Transposes a tile of brief rows into the workspace, and results back out.

#include "Staging.h"

#include "LaneBytes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::scanfold {

/// Every CPU interleaves this many bytes of two registers in one instruction.
constexpr int64_t kPatchWidthBytes = 16;
/// More would take more instructions to load than it saves in shuffles.
constexpr int64_t kPatchHeightBytes = 32;

Staging::Staging(CodeBuilder &builder, Machine &machine, const Tiling &tiling,
                 const Frame &frame, Operands &operands, Workspace &workspace)
    : builder(builder), machine(machine), tiling(tiling), frame(frame),
      operands(operands) {
  KernelOp kernel = tiling.getKernel();
  ArrayRef<Int> extents = operands.getExtents();
  for (unsigned operand : llvm::seq<unsigned>(kernel.getMaps().size())) {
    if (tiling.getStride(operand, tiling.vectorLoop) == 0)
      continue;
    const Operands::Tensor &tensor = operands.getTensor(operand);
    Staged &staged =
        stagedOperands[operand] = {tensor, operand >= kernel.getInputs().size(),
                                   getElementBytes(tensor.part)};
    staged.strides.resize(extents.size());
    staged.strides[tiling.vectorLoop] = staged.bytes;
    for (unsigned loop = extents.size() - 1; loop > tiling.vectorLoop; --loop) {
      if (tiling.getStride(operand, loop) == 0)
        continue;
      staged.strides[loop] = staged.length * tiling.lanes * staged.bytes;
      staged.length = staged.length * extents[loop];
    }
    int64_t size = staged.length.getConstant().value_or(kBriefAxes) *
                   tiling.lanes * staged.bytes;
    staged.copy = workspace.reserve(size);
    if (staged.isResult && !staged.length.is(1))
      staged.outbox = workspace.reserve(size);
  }
}

Value Staging::getCopy(const Staged &staged, Int row, Int column) {
  return builder.offset(staged.copy,
                        (column * tiling.lanes + row) * staged.bytes);
}

/// Takes `n` vectors as the rows of square matrices that lie side by side, and
/// transposes each by log(n) perfect shuffles.
static void transposeSquares(CodeBuilder &builder,
                             SmallVector<Value> &vectors) {
  int64_t size = std::ssize(vectors), lanes = getLanes(vectors.front());
  for (int64_t round = 1; round < size; round *= 2)
    vectors = llvm::map_to_vector<6>(llvm::seq(size), [&](int64_t index) {
      return builder.shuffle(vectors[index / 2], vectors[(index + size) / 2],
                             lanes, [&](int64_t lane) {
                               return lane % 2 * lanes + (lane & -size) +
                                      (lane % size + index % 2 * size) / 2;
                             });
    });
}

void Staging::transposePatch(const Staged &staged, Blocks blocks, Int row,
                             Int column, int64_t height, int64_t width) {
  Type bits = builder.getIntegerType(8 * staged.bytes);
  Value corner =
      builder.offset(blocks.first, row * blocks.stride + column * staged.bytes);
  auto getRow = [&](int64_t index, int64_t square) {
    return builder.offset(corner, blocks.stride * (square * width + index));
  };
  auto squares = llvm::seq(height / width);

  SmallVector<Value> vectors;
  for (int64_t index : llvm::seq(width)) {
    auto loadRow = [&](int64_t square) {
      return builder.load(VectorType::get(width, bits), getRow(index, square),
                          1);
    };
    vectors.push_back(
        staged.isResult
            ? builder.load(VectorType::get(height, bits),
                           getCopy(staged, row, column + index), 1)
            : builder.concatenate(llvm::map_to_vector(squares, loadRow)));
  }
  transposeSquares(builder, vectors);
  for (int64_t index : llvm::seq(width)) {
    if (!staged.isResult) {
      builder.store(vectors[index], getCopy(staged, row, column + index), 1);
      continue;
    }
    for (int64_t square : squares) {
      Value part =
          builder.shuffle(vectors[index], vectors[index], width,
                          [&](int64_t lane) { return square * width + lane; });
      builder.store(part, getRow(index, square), 1);
    }
  }
}

/// The last patch in each direction overlaps the one before it, so none is
/// partial. A tile that is smaller than a patch goes element by element.
void Staging::transpose(const Staged &staged, Blocks blocks, Int rows) {
  if (staged.length.is(1) && blocks.stride.is(staged.bytes))
    return staged.isResult
               ? builder.copy(staged.copy, blocks.first, rows * staged.bytes)
               : builder.copy(blocks.first, staged.copy, rows * staged.bytes);

  int64_t height = std::min(tiling.lanes, kPatchHeightBytes / staged.bytes);
  int64_t width = std::min(
      {height, kPatchWidthBytes / staged.bytes,
       floorToPowerOfTwo(staged.length.getConstant().value_or(kBriefAxes))});
  auto cover = [&](int64_t height, int64_t width) {
    builder.repeat(0, ceilDiv(rows, height), [&](Int down) {
      builder.repeat(0, ceilDiv(staged.length, width), [&](Int across) {
        transposePatch(staged, blocks, min(down * height, rows - height),
                       min(across * width, staged.length - width), height,
                       width);
      });
    });
  };
  builder.ifThen(
      width > 1 && height <= rows && width <= staged.length,
      [&] { cover(height, width); }, [&] { cover(1, 1); });
}

void Staging::send(const Staged &result, Int rows) {
  if (!result.outbox)
    return transpose(result, result.tile, rows);
  Int streams = frame.stream && result.hasNoGaps() && equal(rows, tiling.lanes);
  Value first = LLVM::SelectOp::create(builder, builder.getCondition(streams),
                                       result.outbox, result.tile.first);
  transpose(result, {first, result.tile.stride}, rows);
  auto type = VectorType::get(tiling.lanes, result.original.part);
  builder.repeat(0, select(streams, result.length, 0), [&](Int index) {
    Int offset = index * (tiling.lanes * result.bytes);
    Value vector = builder.load(type, builder.offset(result.outbox, offset), 1);
    machine.store(builder, vector, builder.offset(result.tile.first, offset),
                  {});
  });
}

void Staging::withTile(SmallVector<Int> indices, Int rows,
                       function_ref<void()> body) {
  std::fill(indices.begin() + tiling.vectorLoop + 1, indices.end(), 0);
  for (auto &[operand, staged] : stagedOperands) {
    const Operands::Tensor &tensor = staged.original;
    // The base is where a reversed sweep starts, inside the block.
    staged.tile = {
        builder.offset(tensor.pointer, tensor.at(indices) - tensor.base),
        tensor.strides[tiling.vectorLoop]};
    if (!staged.isResult)
      transpose(staged, staged.tile, rows);
    operands.redirect(operand,
                      getCopy(staged, 0 - indices[tiling.vectorLoop], 0),
                      staged.strides);
  }
  body();
  for (const Staged &staged : llvm::make_second_range(stagedOperands))
    if (staged.isResult)
      send(staged, rows);
}

void Staging::prefetch(unsigned operand, const Point &point) {
  auto *found = stagedOperands.find(operand);
  if (found == stagedOperands.end())
    return;
  const Staged &staged = found->second;
  Int offset = staged.tile.stride * tiling.lanes;
  for (size_t loop = tiling.vectorLoop + 1; loop < point.indices.size(); ++loop)
    offset = offset + point.indices[loop] * staged.strides[loop];
  machine.prefetch(builder, builder.offset(staged.tile.first, offset),
                   tiling.lanes * staged.bytes, staged.hasNoGaps());
}

} // namespace mlir::scanfold
