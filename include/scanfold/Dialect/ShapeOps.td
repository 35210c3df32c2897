// Operations that move elements and compute nothing. `sizes` has one value for
// each dynamic size of the result.

#ifndef SCANFOLD_DIALECT_SHAPEOPS_TD
#define SCANFOLD_DIALECT_SHAPEOPS_TD

include "scanfold/Dialect/Base.td"

class Scanfold_ShapeOp<string mnemonic> : Scanfold_Op<mnemonic, [Pure]> {
  let results = (outs Scanfold_Tensor:$result);
  let hasVerifier = 1;
}

def Scanfold_RearrangeOp : Scanfold_ShapeOp<"rearrange"> {
  let summary = "Transposes, broadcasts, and adds or drops axes of size 1";
  let description = [{
    Axis `i` of the result is axis `axes[i]` of the input, or a new axis along
    which the input repeats if that is -1. An input axis that is not named must
    have size 1. `sizes` gives the dynamic sizes of the new axes only. The input
    may be a scalar.

    ```mlir
    %t = scanfold.rearrange %x axes = [1, 0] : tensor<?x3xf32> -> tensor<3x?xf32>
    %rows = scanfold.rearrange %v axes = [-1, 0] sizes(%n) : tensor<8xf32> -> tensor<?x8xf32>
    ```
  }];
  let arguments = (ins Scanfold_Value:$input, DenseI64ArrayAttr:$axes,
                       Variadic<Index>:$sizes);
  let assemblyFormat = [{
    $input `axes` `=` $axes (`sizes` `(` $sizes^ `)`)? attr-dict
    `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def Scanfold_ReshapeOp : Scanfold_ShapeOp<"reshape"> {
  let summary = "The same elements, in row-major order, with another shape";
  let description = [{
    `sizes` has one value for each dynamic size of the result. Another number of
    elements fails the call.

    ```mlir
    %blocks = scanfold.reshape %x sizes(%n) : tensor<?xf32> -> tensor<?x32xf32>
    ```
  }];
  let arguments = (ins Scanfold_Tensor:$input, Variadic<Index>:$sizes);
  let assemblyFormat = [{
    $input (`sizes` `(` $sizes^ `)`)? attr-dict `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
}

def Scanfold_SliceOp : Scanfold_ShapeOp<"slice"> {
  let summary = "Evenly spaced elements along one axis";
  let description = [{
    Takes `size` elements, `step` apart, from `start`. A step of -1 from the last
    element flips the axis. A slice that leaves the input fails the call.

    ```mlir
    %even = scanfold.slice %x axis = 0 [%c0, %half, %c2] : tensor<?xf32> -> tensor<?xf32>
    ```
  }];
  let arguments = (ins Scanfold_Tensor:$input, I64Attr:$axis, Index:$start,
                       Index:$size, Index:$step);
  let assemblyFormat = [{
    $input `axis` `=` $axis `[` $start `,` $size `,` $step `]` attr-dict
    `:` type($input) `->` type($result)
  }];
  let hasFolder = 1;
  let hasCanonicalizer = 1;
}

def Scanfold_ConcatOp : Scanfold_ShapeOp<"concat"> {
  let summary = "Joins tensors along one axis";
  let description = [{
    The inputs have one element type, and the same sizes along the other axes.

    ```mlir
    %xy = scanfold.concat %x, %y axis = 1 : tensor<?x2xf32>, tensor<?x3xf32> -> tensor<?x5xf32>
    ```
  }];
  let arguments = (ins Variadic<Scanfold_Tensor>:$inputs, I64Attr:$axis);
  let assemblyFormat = [{
    $inputs `axis` `=` $axis attr-dict `:` type($inputs) `->` type($result)
  }];
  let hasFolder = 1;
}

def Scanfold_IotaOp : Scanfold_ShapeOp<"iota"> {
  let summary = "Each element's index along one axis";
  let description = [{
    `sizes` has one value for each dynamic size of the result. Indices are cast
    to its element type.

    ```mlir
    %columns = scanfold.iota axis = 1 sizes(%n) : tensor<1x?xi64>
    ```
  }];
  let arguments = (ins I64Attr:$axis, Variadic<Index>:$sizes);
  let assemblyFormat = [{
    `axis` `=` $axis (`sizes` `(` $sizes^ `)`)? attr-dict `:` type($result)
  }];
}

#endif // SCANFOLD_DIALECT_SHAPEOPS_TD
