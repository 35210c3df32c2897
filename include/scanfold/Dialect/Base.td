// The dialect and the types that its operations accept.

#ifndef SCANFOLD_DIALECT_BASE_TD
#define SCANFOLD_DIALECT_BASE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Scanfold_Dialect : Dialect {
  let name = "scanfold";
  let cppNamespace = "::mlir::scanfold";
  let summary = "Reductions, scans and rounding on ranked tensors";
  let description = [{
    Operations follow NumPy. `i1` is bool, a signless integer is signed, and
    `ui8` to `ui64` are unsigned. Axes count from zero.

    An axis broadcasts only if its size is a static 1. Dynamic sizes that must
    agree are checked when the program runs.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    void registerKernelLevel();
  }];
}

class Scanfold_Op<string mnemonic, list<Trait> traits = []>
    : Op<Scanfold_Dialect, mnemonic, traits>;

def Scanfold_Scalar : AnyTypeOf<[
    SignlessIntOfWidths<[1, 8, 16, 32, 64]>,
    UnsignedIntOfWidths<[8, 16, 32, 64]>, F16, BF16, F32, F64,
    Complex<F32>, Complex<F64>], "bool, integer, float or complex">;
def Scanfold_Tensor : RankedTensorOf<[Scanfold_Scalar]>;
def Scanfold_Value : AnyTypeOf<[Scanfold_Scalar, Scanfold_Tensor],
    "scalar or ranked tensor of bool, integer, float or complex">;
def Scanfold_Mask : RankedTensorOf<[I1]>;

#endif // SCANFOLD_DIALECT_BASE_TD
