// Transposes a tile of brief rows into the workspace, and results back out.

#ifndef SCANFOLD_CODEGEN_COMMON_STAGING_H
#define SCANFOLD_CODEGEN_COMMON_STAGING_H

#include "Operands.h"
#include "Workspace.h"

namespace mlir::scanfold {

/// Along a brief row, most of the work would go to its tail and to merging its
/// lanes. In a staged tile each lane has a row, and every vector is whole.
///
/// A *block* is an operand's elements for one index of the vector loop.
class Staging {
public:
  Staging(CodeBuilder &builder, Machine &machine, const Tiling &tiling,
          const Frame &frame, Operands &operands, Workspace &workspace);

  /// Emits `body` with the operands redirected to copies of the `rows` blocks
  /// that start at `indices`. The lanes after those hold any value.
  void withTile(SmallVector<Int> indices, Int rows, function_ref<void()> body);
  /// Asks for as much of the next tile as a step at `point` takes of this one.
  void prefetch(unsigned operand, const Point &point);

private:
  /// Where a tile's blocks lie, one after another.
  struct Blocks {
    Value first;
    Int stride;
  };
  struct Staged {
    Operands::Tensor original;
    bool isResult;
    int64_t bytes;
    /// The elements of a block.
    Int length = 1;
    /// The transposed copy, and its strides in bytes.
    Value copy;
    SmallVector<Int> strides;
    /// Where a result's blocks are put together before they are streamed out.
    Value outbox;
    Blocks tile;

    Int hasNoGaps() const { return equal(tile.stride, length * bytes); }
  };

  void transpose(const Staged &staged, Blocks blocks, Int rows);
  void transposePatch(const Staged &staged, Blocks blocks, Int row, Int column,
                      int64_t height, int64_t width);
  void send(const Staged &result, Int rows);
  Value getCopy(const Staged &staged, Int row, Int column);

  CodeBuilder &builder;
  Machine &machine;
  const Tiling &tiling;
  const Frame &frame;
  Operands &operands;
  llvm::MapVector<unsigned, Staged> stagedOperands;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_COMMON_STAGING_H
