// Reductions and scans that carry their monoid in a region.

#ifndef SCANFOLD_DIALECT_COMBINEROPS_TD
#define SCANFOLD_DIALECT_COMBINEROPS_TD

include "scanfold/Dialect/Base.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

class Scanfold_CombinerOp<string mnemonic, dag attributes>
    : Scanfold_Op<mnemonic, [RecursiveMemoryEffects, SameVariadicOperandSize]> {
  let arguments = !con((ins Variadic<Scanfold_Tensor>:$inputs,
                            Variadic<Scanfold_Scalar>:$identity,
                            DenseI64ArrayAttr:$axes), attributes);
  let results = (outs Variadic<Scanfold_Tensor>:$results);
  let regions = (region SizedRegion<1>:$combiner, MaxSizedRegion<1>:$step);
  let assemblyFormat = [{
    `(` $inputs `:` type($inputs) `)`
    `identity` `(` $identity `:` type($identity) `)`
    `axes` `=` $axes attr-dict `->` type($results) $combiner (`step` $step^)?
  }];
  let hasVerifier = 1;
}

def Scanfold_ReduceOp : Scanfold_CombinerOp<"reduce", (ins UnitAttr:$commutative)> {
  let summary = "Reduction with a combiner of one's own";
  let description = [{
    The inputs have one shape, and together give one state for each element.
    The combiner takes an earlier state and a later one, and must be
    associative. Order is row-major over `axes`, unless it is `commutative`.
    It may use scalars that are defined outside.

    `step` is an optional, cheaper combiner for adding elements to a run. Its
    earlier state is the identity stepped at most 127 times, and its later state
    is one element that follows all of those. A lowering may ignore it.

    A combiner is straight-line code: `scanfold.apply`, `cast` and `round` on
    scalars, and arith and math ops. Combining with `identity`, on either side,
    must change nothing.

    ```mlir
    %bits = scanfold.reduce(%x : tensor<?x?xi32>) identity(%zero : i32)
        axes = [1] {commutative} -> tensor<?xi32> {
    ^bb0(%earlier: i32, %later: i32):
      %xor = arith.xori %earlier, %later : i32
      scanfold.yield %xor : i32
    }
    ```
  }];
}

def Scanfold_ScanOp : Scanfold_CombinerOp<"scan",
    (ins UnitAttr:$exclusive, UnitAttr:$reverse, UnitAttr:$nested)> {
  let summary = "Scan with a combiner of one's own";
  let description = [{
    Gives every prefix of what `scanfold.reduce` would give, in row-major order
    over `axes`. The results have the inputs' types. With `reverse`, it is as if
    the axes were flipped before and after. `nested` asks for nested carries,
    which keep chains of roundings short at the cost of two more combinations
    for each element.

    `step` is an optional, cheaper combiner that need not normalize its result.
    It joins at most 256 values, each an element or a result of the combiner,
    before its result is stored or goes to the combiner. A lowering may ignore it.

    This is the recurrence `h = a * h + b`:

    ```mlir
    %r:2 = scanfold.scan(%a, %b : tensor<?xf32>, tensor<?xf32>)
        identity(%one, %zero : f32, f32) axes = [0] -> tensor<?xf32>, tensor<?xf32> {
    ^bb0(%a0: f32, %b0: f32, %a1: f32, %b1: f32):
      %gain = arith.mulf %a0, %a1 : f32
      %h = math.fma %a1, %b0, %b1 : f32
      scanfold.yield %gain, %h : f32, f32
    }
    ```
  }];
}

def Scanfold_YieldOp : Scanfold_Op<"yield", [Pure, Terminator, ReturnLike]> {
  let summary = "Gives the results of a region";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // SCANFOLD_DIALECT_COMBINEROPS_TD
