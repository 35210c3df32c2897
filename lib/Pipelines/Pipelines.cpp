// The orders in which Scanfold's passes run, and why.

#include "scanfold/Pipelines/Pipelines.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"
#include "scanfold/Codegen/Passes.h"
#include "scanfold/Transforms/Passes.h"

namespace mlir::scanfold {

void buildKernelPipeline(OpPassManager &pm, const Target &target) {
  // Fusion sees one function, and named ops fold best before they decompose.
  pm.addPass(createInlinerPass());
  pm.addPass(createDecomposePass());

  OpPassManager &functions = pm.nest<func::FuncOp>();
  // Equal reductions, such as the maximum of a softmax and of a logsumexp,
  // become one. linalg's canonicalizations would add casts that block fusion.
  functions.addPass(createCSEPass());
  functions.addPass(createFusePass());
  // The bodies that fusion joined repeat each other's work and casts.
  functions.addPass(createCanonicalizerPass());
  functions.addPass(createCSEPass());
  functions.addPass(createPlanLayoutsPass());
  functions.addPass(createSchedulePass({target.name}));
}

void buildEmissionPipeline(OpPassManager &pm, const Target &target) {
  // Late, so that kernels stay readable, and each function expands only once.
  pm.addPass(createExpandMathPass({target.nativeHalf}));
  pm.addPass(createEmitPass({target.name}));
  if (target.isGpu())
    pm.addNestedPass<gpu::GPUModuleOp>(createLowerGpuPass({target.name}));
  pm.addPass(createLowerToLLVMPass());
}

} // namespace mlir::scanfold
