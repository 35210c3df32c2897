// Runs Scanfold's passes on MLIR files.

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "scanfold/Conversion/Passes.h"
#include "scanfold/Pipelines/Pipelines.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::scanfold::registerDialects(registry);
  mlir::scanfold::registerGenericStablehlo(registry);
  mlir::scanfold::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Scanfold's optimizer\n", registry));
}
