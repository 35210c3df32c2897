// Operations on each element. All work on scalars too, so combiners can use them.

#ifndef SCANFOLD_DIALECT_ELEMENTWISEOPS_TD
#define SCANFOLD_DIALECT_ELEMENTWISEOPS_TD

include "scanfold/Dialect/Base.td"
include "scanfold/Dialect/Enums.td"

def Scanfold_ApplyOp : Scanfold_Op<"apply", [Pure]> {
  let summary = "Elementwise function";
  let description = [{
    Operands broadcast as in NumPy: scalars, missing leading axes and static
    sizes of 1. There is no promotion: cast first.
  }];
  let arguments = (ins Scanfold_Function:$function,
                       Variadic<Scanfold_Value>:$inputs);
  let results = (outs Scanfold_Value:$result);
  let hasVerifier = 1;
  let assemblyFormat = [{
    $function $inputs attr-dict `:` type($inputs) `->` type($result)
  }];
}

def Scanfold_CastOp : Scanfold_Op<"cast", [Pure]> {
  let summary = "Conversion to another element type";
  let arguments = (ins Scanfold_Value:$input);
  let results = (outs Scanfold_Value:$result);
  let hasVerifier = 1;
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Scanfold_RoundOp
    : Scanfold_Op<"round", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Rounding to a number of decimals";
  let arguments = (ins Scanfold_Value:$input,
      DefaultValuedAttr<I64Attr, "0">:$decimals,
      DefaultValuedAttr<Scanfold_RoundingMode, "RoundingMode::HalfEven">:$mode,
      UnitAttr:$exact);
  let results = (outs Scanfold_Value:$result);
  let hasVerifier = 1;
  let assemblyFormat = "$input (`mode` `=` $mode^)? attr-dict `:` type($input)";
}

def Scanfold_RequireOp : Scanfold_Op<"require"> {
  let summary = "Fails the call, with a message, unless a condition holds";
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

#endif // SCANFOLD_DIALECT_ELEMENTWISEOPS_TD
