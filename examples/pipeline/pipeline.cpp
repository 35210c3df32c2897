// Runs one of Scanfold's passes in a PassManager of our own, and then hands the
// module to the JIT.

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "scanfold/JIT/Program.h"
#include "scanfold/Pipelines/Pipelines.h"
#include "scanfold/Transforms/Passes.h"
#include "llvm/Support/Format.h"

using namespace mlir;

constexpr StringLiteral kText = R"(
func.func @main(%x: tensor<?xf64>) -> tensor<f64> {
  %mean = scanfold.mean %x axes = [0] : tensor<?xf64> -> tensor<f64>
  return %mean : tensor<f64>
})";

int main() {
  DialectRegistry registry;
  scanfold::registerDialects(registry);
  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(kText, &context);

  PassManager passes(&context);
  passes.addPass(scanfold::createDecomposePass());
  passes.addPass(createCSEPass());
  if (!module || failed(passes.run(*module)))
    return 1;
  llvm::outs() << *module << '\n';

  llvm::ExitOnError check;
  auto program = check(scanfold::Program::create(*module));

  double x[] = {1, 2, 3, 4}, mean = 0;
  int64_t size = 4, stride = sizeof(double);
  auto float64 = scanfold::ElementType::Float64;
  scanfold::Array argument = {x, &size, &stride, /*rank=*/1, float64};
  scanfold::Result result = {{.data = &mean, .element = float64},
                             /*isProvided=*/true};
  check(program->call(argument, result));
  llvm::outs() << llvm::format("mean = %g\n", mean);
}
