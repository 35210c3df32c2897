// Named reductions and scans.

#ifndef SCANFOLD_DIALECT_ACCUMULATIONOPS_TD
#define SCANFOLD_DIALECT_ACCUMULATIONOPS_TD

include "scanfold/Dialect/Base.td"
include "scanfold/Dialect/Interfaces.td"

class Scanfold_AccumulationOp<string mnemonic, string text, OpInterface interface,
                              dag attributes, string axesFormat>
    : Scanfold_Op<mnemonic, [Pure, AttrSizedOperandSegments, interface]> {
  let summary = text;
  let arguments = !con((ins Scanfold_Tensor:$input,
                            Optional<Scanfold_Value>:$initial,
                            Optional<Scanfold_Mask>:$where,
                            UnitAttr:$skip_nan), attributes);
  let results = (outs Scanfold_Tensor:$result);
  let assemblyFormat = "$input " # axesFormat # [{
    (`initial` `(` $initial^ `:` type($initial) `)`)?
    (`where` `(` $where^ `:` type($where) `)`)?
    attr-dict `:` type($input) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { "
      # "return verify" # interface.cppInterfaceName # "(*this); }";
}

class Scanfold_ReductionOp<string mnemonic, string text, dag extra = (ins)>
    : Scanfold_AccumulationOp<mnemonic, text, Scanfold_NamedReduction,
          !con((ins DenseI64ArrayAttr:$axes, UnitAttr:$keepdims), extra),
          "`axes` `=` $axes">;

class Scanfold_SpreadOp<string mnemonic, string text>
    : Scanfold_ReductionOp<mnemonic, text,
          (ins DefaultValuedAttr<F64Attr, "0.0">:$correction)>;

class Scanfold_NamedScanOp<string mnemonic, string text>
    : Scanfold_AccumulationOp<mnemonic, text, Scanfold_NamedScan,
          (ins OptionalAttr<I64Attr>:$axis, UnitAttr:$exclusive,
               UnitAttr:$reverse, UnitAttr:$include_initial),
          "(`axis` `=` $axis^)?">;

def Scanfold_SumOp : Scanfold_ReductionOp<"sum", "Sum">;
def Scanfold_ProdOp : Scanfold_ReductionOp<"prod", "Product">;
def Scanfold_MinOp : Scanfold_ReductionOp<"min", "Least element">;
def Scanfold_MaxOp : Scanfold_ReductionOp<"max", "Greatest element">;
def Scanfold_MeanOp : Scanfold_ReductionOp<"mean", "Arithmetic mean">;
def Scanfold_VarOp : Scanfold_SpreadOp<"var", "Variance">;
def Scanfold_StdOp : Scanfold_SpreadOp<"std", "Standard deviation">;
def Scanfold_ArgMinOp : Scanfold_ReductionOp<"argmin", "Index of the first least element">;
def Scanfold_ArgMaxOp : Scanfold_ReductionOp<"argmax", "Index of the first greatest element">;
def Scanfold_AnyOp : Scanfold_ReductionOp<"any", "Whether any element is non-zero">;
def Scanfold_AllOp : Scanfold_ReductionOp<"all", "Whether all elements are non-zero">;
def Scanfold_CountNonzeroOp : Scanfold_ReductionOp<"count_nonzero", "Number of non-zero elements">;
def Scanfold_LogSumExpOp : Scanfold_ReductionOp<"logsumexp", "Logarithm of the sum of exponentials">;

def Scanfold_CumSumOp : Scanfold_NamedScanOp<"cumsum", "Running sum">;
def Scanfold_CumProdOp : Scanfold_NamedScanOp<"cumprod", "Running product">;
def Scanfold_CumMinOp : Scanfold_NamedScanOp<"cummin", "Running minimum">;
def Scanfold_CumMaxOp : Scanfold_NamedScanOp<"cummax", "Running maximum">;
def Scanfold_LogCumSumExpOp : Scanfold_NamedScanOp<"logcumsumexp", "Running `logsumexp`">;

#endif // SCANFOLD_DIALECT_ACCUMULATIONOPS_TD
