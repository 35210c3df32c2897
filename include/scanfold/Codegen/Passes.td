// The passes that turn kernels into machine code.

#ifndef SCANFOLD_CODEGEN_PASSES_TD
#define SCANFOLD_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def TargetOption : Option<"target", "target", "std::string", "\"cpu\"",
    "`cpu` for the host, a processor such as `x86-64-v3`, or a GPU chip">;

def PlanLayoutsPass : Pass<"scanfold-plan-layouts", "func::FuncOp"> {
  let summary = "Lay out each tensor, and order and merge each kernel's loops";
  let description = [{
    Results follow the axis order of the kernel's main input. Adds a copy only
    where a view cannot serve: to reshape a strided tensor, or to return an
    argument or a slice.
  }];
  let dependentDialects = ["ScanfoldDialect", "arith::ArithDialect",
                           "tensor::TensorDialect"];
}

def SchedulePass : Pass<"scanfold-schedule", "func::FuncOp"> {
  let summary = "Choose a schedule for each kernel that has none";
  let options = [TargetOption];
}

def EmitPass : Pass<"scanfold-emit", "ModuleOp"> {
  let summary = "Turn kernels into vector loops, and functions into entries";
  let description = [{
    An entry checks shapes, allocates, and hands each kernel to the runtime.
  }];
  let options = [TargetOption];
  let dependentDialects = ["arith::ArithDialect", "gpu::GPUDialect",
                           "LLVM::LLVMDialect", "math::MathDialect",
                           "scf::SCFDialect", "vector::VectorDialect"];
}

def LowerToLLVMPass : Pass<"scanfold-lower-to-llvm", "ModuleOp"> {
  let summary = "Lower emitted host code to the LLVM dialect, in one conversion";
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect"];
}

def LowerGpuPass : Pass<"scanfold-lower-gpu", "gpu::GPUModuleOp"> {
  let summary = "Lower emitted GPU code to the LLVM dialect, with ROCDL or NVVM";
  let description = [{
    On AMD chips, a butterfly `gpu.shuffle` becomes the cheapest exchange of
    lanes that the chip has.
  }];
  let options = [Option<"chip", "chip", "std::string", "\"gfx942\"",
                        "The GPU to lower for">];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect",
                           "NVVM::NVVMDialect", "ROCDL::ROCDLDialect"];
}

#endif // SCANFOLD_CODEGEN_PASSES_TD
