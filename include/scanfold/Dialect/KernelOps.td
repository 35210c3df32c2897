// The kernel level: fused loop nests, and what code generation knows of them.
// It is internal, and may change between releases.

#ifndef SCANFOLD_DIALECT_KERNELOPS_TD
#define SCANFOLD_DIALECT_KERNELOPS_TD

include "scanfold/Dialect/Base.td"
include "mlir/IR/AttrTypeBase.td"

def Scanfold_LayoutAttr : AttrDef<Scanfold_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "What is known of a tensor's strides (internal)";
  let description = [{
    Lists the axes from the outermost in memory to the innermost, each with the
    class of its stride and, for a short axis, its size:
    `#scanfold.layout<0: packed, 1: unit x 3>`. `within 48` in place of a size
    bounds the elements of an axis and those inside it. As `scanfold.layout` on
    an argument it describes the array passed; without it the array must be
    C-contiguous. On a result, it says that the caller supplies the buffer.
  }];
  let parameters = (ins ArrayRefParameter<"AxisLayout">:$axes);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Scanfold_ScheduleAttr : AttrDef<Scanfold_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a kernel maps to vectors (internal)";
  let description = [{
    `lanes` elements of `vector_loop` make a vector. If `unrolled` is above 1,
    the innermost loop has that size, and each value is as many vectors. A sweep
    takes `burst` steps before it turns to the next of `panel` tiles of rows.
    If `staged`, each tile is first transposed into a workspace. An unrolled or
    staged row combines in the order that `row_lanes` lanes would give it.
  }];
  let parameters = (ins "int64_t":$vector_loop, "int64_t":$lanes,
                        DefaultValuedParameter<"int64_t", "1">:$unrolled,
                        DefaultValuedParameter<"int64_t", "64">:$burst,
                        DefaultValuedParameter<"int64_t", "1">:$panel,
                        DefaultValuedParameter<"int64_t", "1">:$row_lanes,
                        DefaultValuedParameter<"bool", "false">:$staged);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Scanfold_KernelOp : Scanfold_Op<"kernel",
    [IsolatedFromAbove, AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "A fused loop nest (internal)";
  let description = [{
    Each axis is `swept` or kept, and one choice of the kept indices is a row.
    The body takes an element of each input and yields one of each result;
    `maps` says which, for the inputs and then the results. A result that is
    indexed by no swept axis has one value for each row. With `reverse`, rows
    are swept from their end.

    `--scanfold-plan-layouts` adds `loops`, the axes from outermost to innermost
    with those that merge in one list, and `layouts`, one for each map.
  }];
  let arguments = (ins Variadic<Index>:$extents, Variadic<AnyType>:$inputs,
                       DenseI64ArrayAttr:$swept, AffineMapArrayAttr:$maps,
                       UnitAttr:$reverse,
                       OptionalAttr<TypedArrayAttrBase<DenseI64ArrayAttr, "lists of axes">>:$loops,
                       OptionalAttr<TypedArrayAttrBase<Scanfold_LayoutAttr, "layouts">>:$layouts,
                       OptionalAttr<Scanfold_ScheduleAttr>:$schedule);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `[` $extents `]` `swept` `=` $swept `(` $inputs `)` attr-dict
    `:` functional-type($inputs, $results) $body
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    unsigned getNumAxes() { return getExtents().size(); }
    bool isSwept(int64_t axis) { return llvm::is_contained(getSwept(), axis); }
    /// `index` counts the inputs and then the results.
    AffineMap getMap(unsigned index) {
      return cast<AffineMapAttr>(getMaps()[index]).getValue();
    }
    Value getInputOrResult(unsigned index);
    /// Whether the input or result differs along some swept axis.
    bool isPerElement(unsigned index);
  }];
}

class Scanfold_SweepOp<string mnemonic, dag attributes>
    : Scanfold_Op<mnemonic, [Pure, SameVariadicOperandSize, HasParent<"KernelOp">]> {
  let arguments = !con((ins Variadic<AnyType>:$inputs,
                            Variadic<AnyType>:$identity), attributes);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$combiner, MaxSizedRegion<1>:$step);
  let assemblyFormat = [{
    `(` $inputs `)` `identity` `(` $identity `)` attr-dict `:` type($results)
    `` custom<StateTypes>(ref(type($results)), type($inputs), type($identity))
    $combiner (`step` $step^)?
  }];
  let hasRegionVerifier = 1;
}

def Scanfold_FoldOp : Scanfold_SweepOp<"fold", (ins UnitAttr:$commutative)> {
  let summary = "`scanfold.reduce` over a kernel's row (internal)";
}

def Scanfold_PrefixOp
    : Scanfold_SweepOp<"prefix", (ins UnitAttr:$exclusive, UnitAttr:$nested)> {
  let summary = "`scanfold.scan` over a kernel's row (internal)";
}

def Scanfold_IndexOp : Scanfold_Op<"index", [Pure, HasParent<"KernelOp">]> {
  let summary = "The row-major index over some of a kernel's axes (internal)";
  let arguments = (ins DenseI64ArrayAttr:$axes);
  let results = (outs Index:$result);
  let assemblyFormat = "$axes attr-dict";
  let hasVerifier = 1;
}

#endif // SCANFOLD_DIALECT_KERNELOPS_TD
